overlap_test(cli
  SOURCES commands_test.cpp compound_test.cpp console_test.cpp predict_test.cpp recordings_test.cpp
  USES cli
  PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(cli_test PRIVATE OVERLAP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
