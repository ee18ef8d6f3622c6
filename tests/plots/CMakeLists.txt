overlap_test(plots SOURCES report_test.cpp USES cli PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(plots_test PRIVATE RENDER="${PROJECT_SOURCE_DIR}/scripts/render")
