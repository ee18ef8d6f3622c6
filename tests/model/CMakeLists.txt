overlap_test(model SOURCES ranking_test.cpp timeline_test.cpp USES model)
