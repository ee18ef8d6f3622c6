overlap_component(runtime CUDA
  SOURCES buffers.cpp check.cpp context.cpp delay.cu device.cpp executor.cpp kernel_timer.cpp
          memcpy_thread_pool.cpp quiet_core.cpp resources.cpp stager.cpp throttle.cu
  USES machine plan)
if(OVERLAP_HAS_CUDA)
  target_link_libraries(overlap_runtime PUBLIC CUDA::cudart_static)
endif()

# The library leaves a user's threads where they are, and so needs no libnuma.
if(OVERLAP_HAS_CUDA AND OVERLAP_PROGRAM)
  find_library(OVERLAP_NUMA_LIBRARY numa REQUIRED)
endif()
overlap_component(numa CUDA PROGRAM SOURCES numa.cpp USES runtime PRIVATE ${OVERLAP_NUMA_LIBRARY})
