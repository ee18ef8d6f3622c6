overlap_test(model
  SOURCES arrangement_test.cpp launch_test.cpp multiprocessors_test.cpp ranking_test.cpp
          timeline_test.cpp
  USES kernels model)
