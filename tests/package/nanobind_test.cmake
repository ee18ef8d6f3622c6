cmake_minimum_required(VERSION 3.22)
include(CMakePackageConfigHelpers)

if(nanobind_DIR)  # this script, run again below
  include(${SOURCE}/cmake/Nanobind.cmake)
  return()
endif()

set(folder ${CMAKE_CURRENT_BINARY_DIR}/pretend_nanobind)

# The version file is written as nanobind writes its own.
function(expect_nanobind version expected)
  file(WRITE ${folder}/nanobind-config.cmake "")
  write_basic_package_version_file(${folder}/nanobind-config-version.cmake
    VERSION ${version} COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
  execute_process(COMMAND ${CMAKE_COMMAND} -DSOURCE=${SOURCE} -Dnanobind_DIR=${folder}
                  -P ${CMAKE_CURRENT_LIST_FILE} ERROR_VARIABLE message)
  if(NOT message MATCHES "${expected}")
    message(SEND_ERROR "nanobind ${version} gives '${message}'")
  endif()
endfunction()

expect_nanobind(2.4.0 "needs nanobind 2.5")
expect_nanobind(2.5.0 "^$")
expect_nanobind(3.0.0 "^$")
