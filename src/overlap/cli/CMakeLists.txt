set(sources
  bench.cpp calibrate.cpp command.cpp compare.cpp compound_selection.cpp console.cpp diff.cpp doctor.cpp inspect.cpp
  output.cpp predict.cpp program.cpp recordings.cpp report.cpp run.cpp selection.cpp subject.cpp
  trace.cpp validate.cpp
  select.cpp targets.cpp task_options.cpp views/left_out_view.cpp views/placement_view.cpp
  views/answer_view.cpp views/bench_view.cpp views/comparison_view.cpp
  views/merging_view.cpp views/health_views.cpp views/profile_view.cpp)
list(APPEND sources destination.cpp devices.cpp views/node_view.cpp)
set(uses analysis cluster kernels matrix plots records)
if(OVERLAP_HAS_CUDA)
  list(APPEND sources gpu.cpp)
  list(APPEND uses bench calibrate)
else()
  list(APPEND sources no_gpu.cpp)
endif()
overlap_component(cli SOURCES ${sources} USES ${uses}
  PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)

file(GLOB recordings ${PROJECT_SOURCE_DIR}/results/*/profile.json
     ${PROJECT_SOURCE_DIR}/results/*/bench.json)
set_source_files_properties(recordings.cpp PROPERTIES
  COMPILE_DEFINITIONS OVERLAP_RESULTS="${PROJECT_SOURCE_DIR}/results"
  OBJECT_DEPENDS "${recordings}")

add_executable(overlap_program main.cpp)
target_link_libraries(overlap_program PRIVATE overlap_cli)
set_target_properties(overlap_program PROPERTIES
  OUTPUT_NAME overlap RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
overlap_set_warnings(overlap_program)
