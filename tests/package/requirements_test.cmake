cmake_minimum_required(VERSION 3.22)
include(${SOURCE}/cmake/Requirements.cmake)

if(COMPILER)  # this script, run again below
  overlap_require_compiler(${COMPILER} ${VERSION})
  return()
endif()

function(expect_compiler id version expected)
  execute_process(COMMAND ${CMAKE_COMMAND} -DSOURCE=${SOURCE} -DCOMPILER=${id} -DVERSION=${version}
                  -P ${CMAKE_CURRENT_LIST_FILE} ERROR_VARIABLE message)
  if(NOT message MATCHES "${expected}")
    message(SEND_ERROR "${id} ${version} gives '${message}'")
  endif()
endfunction()

expect_compiler(GNU 10.5 "needs g\\+\\+ 11")
expect_compiler(GNU 11.1 "^$")

function(expect_architectures expected)
  overlap_choose_architectures(chosen ${ARGN})
  if(NOT chosen STREQUAL expected)
    message(SEND_ERROR "${ARGN} gives ${chosen}, not ${expected}")
  endif()
endfunction()

set(cuda12 KNOWN 50 52 61 70 75 80 86 89 90)
set(cuda13 KNOWN 75 80 86 89 90 100 120)
expect_architectures("89" PRESENT 61 89 ${cuda13})
expect_architectures("89" PRESENT 61 89 89 ${cuda12})
expect_architectures("90" PRESENT 120 ${cuda12})
expect_architectures("75-real;80-real;90" PRESENT 61 ${cuda13})
# nvcc's own default, as a parent project passes it on.
expect_architectures("75-real;80-real;90" ASKED 52 ${cuda12})
expect_architectures("90" ASKED 52 PRESENT 90 ${cuda12})
expect_architectures("75;90" ASKED 75 PRESENT 90 ${cuda13})
expect_architectures("80-real;90a" ASKED 70 80-real 90a ${cuda12})
expect_architectures("75;80;90" ASKED all-major ${cuda12})
expect_architectures("86" ASKED native PRESENT 61 86 ${cuda12})
