# What overlap needs of a toolchain. tests/package/requirements_test.cmake calls these directly.

set(OVERLAP_LEAST_GNU 11)
set(OVERLAP_LEAST_Clang 16)
set(OVERLAP_LEAST_CUDA 12.1)  # convolution's parameters pass 4 KB, which also needs driver 530
set(OVERLAP_LEAST_ARCHITECTURE 75)
# sm_80 code also runs on sm_86 and sm_89, and later GPUs compile the sm_90 PTX.
set(OVERLAP_DEFAULT_ARCHITECTURES 75-real 80-real 90)

function(overlap_require_compiler id version)
  if(DEFINED OVERLAP_LEAST_${id} AND version VERSION_LESS OVERLAP_LEAST_${id})
    message(FATAL_ERROR "overlap needs g++ ${OVERLAP_LEAST_GNU} or Clang ${OVERLAP_LEAST_Clang} "
      "or later, and the compiler is ${id} ${version}. Set CXX, or use environment.yml.")
  endif()
endfunction()

# overlap_choose_architectures(<result> [ASKED ...] [PRESENT ...] KNOWN ...)
# ASKED is a list in the form of CMAKE_CUDA_ARCHITECTURES, PRESENT this machine's GPUs, and KNOWN
# the architectures of nvcc. The result covers all that are asked or present and can be supported.
function(overlap_choose_architectures result)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ASKED;PRESENT;KNOWN")
  list(SORT arg_KNOWN COMPARE NATURAL)
  set(usable "")
  set(majors "")
  foreach(known IN LISTS arg_KNOWN)
    if(known GREATER_EQUAL OVERLAP_LEAST_ARCHITECTURE)
      list(APPEND usable ${known})
      if(known EQUAL OVERLAP_LEAST_ARCHITECTURE OR known MATCHES "0$")
        list(APPEND majors ${known})
      endif()
    endif()
  endforeach()

  set(chosen "")
  foreach(asked IN LISTS arg_ASKED)
    if(asked STREQUAL "all")
      list(APPEND chosen ${usable})
    elseif(asked STREQUAL "all-major")
      list(APPEND chosen ${majors})
    elseif(asked MATCHES "^[0-9]+" AND CMAKE_MATCH_0 GREATER_EQUAL OVERLAP_LEAST_ARCHITECTURE)
      list(APPEND chosen ${asked})
    endif()
  endforeach()
  foreach(present IN LISTS arg_PRESENT)
    # The driver compiles the PTX of an earlier architecture for a GPU that nvcc does not know.
    set(nearest "")
    foreach(known IN LISTS usable)
      if(known LESS_EQUAL present)
        set(nearest ${known})
      endif()
    endforeach()
    if(NOT nearest)
      message(STATUS "overlap: leaving out this machine's sm_${present} GPU, which is too old")
    endif()
    list(APPEND chosen ${nearest})
  endforeach()

  if(NOT chosen)
    set(chosen ${OVERLAP_DEFAULT_ARCHITECTURES})
  endif()
  list(REMOVE_DUPLICATES chosen)
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()
