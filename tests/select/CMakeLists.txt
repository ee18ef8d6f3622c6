overlap_test(select
  SOURCES command_test.cpp placement_test.cpp
  USES cli
  PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(select_test PRIVATE OVERLAP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
