overlap_test(diff SOURCES diff_test.cpp USES cli PRIVATE nlohmann_json::nlohmann_json)
