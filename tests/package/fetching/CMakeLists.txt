# A user's project that takes overlap from a git URL. scripts/test-package builds it.
cmake_minimum_required(VERSION 3.22)
project(fetching LANGUAGES CXX CUDA)

include(FetchContent)
FetchContent_Declare(overlap GIT_REPOSITORY ${OVERLAP_URL} GIT_TAG ${OVERLAP_TAG})
FetchContent_MakeAvailable(overlap)

add_executable(saxpy ../../../examples/saxpy.cu)
target_link_libraries(saxpy PRIVATE overlap::overlap)
