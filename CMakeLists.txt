cmake_minimum_required(VERSION 3.22)
project(overlap VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Measures and predicts how data should cross the PCIe bus")

option(OVERLAP_CUDA "Build the parts that measure, if nvcc is found" ON)
option(OVERLAP_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(OVERLAP_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Cuda.cmake)
include(cmake/Components.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)

# In the order of their dependencies: each may use only those before it.
set(components plan strategies model matrix records runtime kernels calibrate bench analysis library)
if(PROJECT_IS_TOP_LEVEL) # a project that fetches the library has no use for the program
  find_package(CLI11 REQUIRED)
  list(APPEND components plots cluster cli)
endif()
foreach(component IN LISTS components)
  add_subdirectory(src/overlap/${component})
endforeach()

if(OVERLAP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(OVERLAP_HAS_CUDA)
    add_subdirectory(examples)
  endif()
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
