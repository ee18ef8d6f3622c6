overlap_test(strategies SOURCES composite_test.cpp strategy_test.cpp USES kernels strategies)
