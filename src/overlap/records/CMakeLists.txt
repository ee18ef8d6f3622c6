# Rewritten on each build, but only when the commit has changed.
set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(overlap_version
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${version_source} -P ${PROJECT_SOURCE_DIR}/cmake/Version.cmake
  BYPRODUCTS ${version_source})

overlap_component(records
  SOURCES bench_file.cpp files.cpp json.cpp origin.cpp origin_json.cpp outline_json.cpp profile_file.cpp
          quantity.cpp system.cpp workload_file.cpp ${version_source}
  USES plan strategies model
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB)
add_dependencies(overlap_records overlap_version)
