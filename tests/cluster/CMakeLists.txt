# The whole program but for the GPU. Its own definitions keep cli/gpu.cpp out of the link.
add_executable(pretend_overlap pretend_gpu.cpp ${PROJECT_SOURCE_DIR}/src/overlap/cli/main.cpp)
target_link_libraries(pretend_overlap PRIVATE overlap_cli)
overlap_set_warnings(pretend_overlap)

overlap_test(cluster
  SOURCES launch_test.cpp name_pattern_test.cpp rank_test.cpp sharing_test.cpp
  USES cli
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(cluster_test PRIVATE PROGRAM="$<TARGET_FILE:pretend_overlap>")
add_dependencies(cluster_test pretend_overlap)
