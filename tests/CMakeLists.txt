find_package(GTest REQUIRED)
include(GoogleTest)

# overlap_test(<name> SOURCES ... USES ...) makes the GoogleTest program <name>_test.
function(overlap_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LOCK" "SOURCES;USES;PRIVATE")
  list(TRANSFORM arg_USES PREPEND overlap_)
  add_executable(${name}_test ${arg_SOURCES})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${arg_USES} ${arg_PRIVATE} GTest::gmock
                        GTest::gtest_main)
  overlap_set_warnings(${name}_test)
  if(arg_LOCK)
    set(properties PROPERTIES RESOURCE_LOCK ${arg_LOCK})
  endif()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES ${properties})
endfunction()

foreach(component plan strategies model matrix records kernels calibrate gpu cli doctor diff plots select)
  add_subdirectory(${component})
endforeach()
add_subdirectory(cluster)
