# A user's project of release 0.1. It must build unchanged against every later release.
cmake_minimum_required(VERSION 3.22)
project(release_0_1 LANGUAGES CXX CUDA)

find_package(overlap 0.1 REQUIRED)
add_executable(interface interface.cu)
target_link_libraries(interface PRIVATE overlap::overlap)
