overlap_test(kernels SOURCES seawater_test.cpp suite_test.cpp USES kernels)
