function(overlap_set_warnings target)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers>
    $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # g++ 12 finds overlaps that cannot happen inside std::string (its bug 105329).
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
  endif()
  if(OVERLAP_WERROR)
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:CXX>:-Werror>
      $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings -Xcompiler=-Werror>)
  endif()
endfunction()

# overlap_component(<name> SOURCES ... [USES ...] [PRIVATE ...]) makes the library overlap_<name>.
# USES names the components that it may include, and PRIVATE its third-party libraries.
function(overlap_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;PRIVATE")
  list(TRANSFORM arg_USES PREPEND overlap_)
  add_library(overlap_${name} STATIC ${arg_SOURCES})
  target_include_directories(overlap_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  set_target_properties(overlap_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(overlap_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  target_compile_options(overlap_${name} PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
  overlap_set_warnings(overlap_${name})
endfunction()
