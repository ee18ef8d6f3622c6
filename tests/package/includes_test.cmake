cmake_minimum_required(VERSION 3.22)

# In a tree where `high` lists `low`, the file has this one line.
function(expect_include file line expected)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/includes_test_tree)
  file(WRITE ${root}/${file} "${line}\n")
  execute_process(COMMAND ${CMAKE_COMMAND} -DROOT=${root} "-DFOLDERS=low;high" -DALLOWED=high>low
                  -P ${SOURCE}/cmake/CheckIncludes.cmake RESULT_VARIABLE status)
  file(REMOVE_RECURSE ${root})
  if(NOT status EQUAL expected)
    message(SEND_ERROR "'${line}' in ${file} gives the status ${status}")
  endif()
endfunction()

expect_include(high/a.cpp [[#include "low/a.hpp"]] 0)
expect_include(high/a.cpp [[#include "overlap/low/a.hpp"]] 0)
expect_include(low/a.cpp [[#include <fmt/format.h>]] 0)
expect_include(low/a.cpp [[#include "high/a.hpp"]] 1)
expect_include(low/deep/a.cuh [[#include <high/a.hpp>]] 1)
expect_include(low/a.cpp [[#include "overlap/high/a.hpp"]] 1)
expect_include(low/a.cpp [[#include "../high/a.hpp"]] 1)
expect_include(low/a.cpp [[#include "low/../high/a.hpp"]] 1)
expect_include(include/overlap/high/a.hpp [[#include "low/a.hpp"]] 1)
