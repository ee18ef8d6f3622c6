overlap_test(strategies SOURCES strategy_test.cpp USES kernels strategies)
