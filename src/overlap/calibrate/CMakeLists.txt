overlap_component(fit SOURCES fit.cpp USES model PRIVATE Eigen3::Eigen)

if(OVERLAP_HAS_CUDA)
  overlap_component(calibrate
    SOURCES calibrate.cpp call_cost.cpp contention.cpp experiments.cpp misalignment.cpp
            patterns.cpp pipelines.cpp probe_kernels.cu queueing.cpp rig.cpp sweep.cpp
    USES fit kernels model records runtime strategies)
endif()
