cmake_minimum_required(VERSION 3.22)

file(READ include/overlap/version.hpp header)
string(REGEX MATCH "MAJOR ([0-9]+).*MINOR ([0-9]+).*PATCH ([0-9]+)" _ "${header}")
project(overlap VERSION ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3} LANGUAGES CXX
  DESCRIPTION "Measures and predicts how data should cross the PCIe bus")

option(OVERLAP_CUDA "Build the parts that measure, if nvcc is found" ON)
option(OVERLAP_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(OVERLAP_PROGRAM "Build the overlap command as well as the libraries" ${PROJECT_IS_TOP_LEVEL})
option(OVERLAP_PYTHON "Build the Python package, which needs nanobind" OFF)
option(OVERLAP_UNITY "Compile each target's C++ files as one, which halves a clean build" ON)
option(OVERLAP_WERROR "Turn on warnings, as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(OVERLAP_TESTS OR OVERLAP_PYTHON)
  set(OVERLAP_PROGRAM ON)
endif()

include(GNUInstallDirs)
include(cmake/Requirements.cmake)
overlap_require_compiler("${CMAKE_CXX_COMPILER_ID}" "${CMAKE_CXX_COMPILER_VERSION}")
include(cmake/Cuda.cmake)
include(cmake/Components.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)

# Each may use only those before it. docs/source.md says what each is for.
overlap_add_folders(
  plan strategies model machine formats runtime kernels calibrate bench analysis library
  validation traces plots cli python)

if(OVERLAP_TESTS)
  # With no GPU to aim at, the tests and examples make do with PTX, which runs on any.
  if(CMAKE_CUDA_ARCHITECTURES STREQUAL OVERLAP_DEFAULT_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES ${OVERLAP_LEAST_ARCHITECTURE}-virtual)
  endif()
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  if(OVERLAP_HAS_CUDA)
    add_subdirectory(validation/peers)
    add_subdirectory(validation/programs)
  endif()
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
