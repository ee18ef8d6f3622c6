overlap_test(records
  SOURCES comparison_test.cpp files_test.cpp quantity_test.cpp
  USES analysis records
  PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(records_test PRIVATE OVERLAP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
