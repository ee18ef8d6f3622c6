# This also builds on its own, against an installed overlap.
cmake_minimum_required(VERSION 3.22)
if(NOT TARGET overlap::model)
  project(overlap_examples LANGUAGES CXX CUDA)
  find_package(overlap REQUIRED)
endif()

add_executable(predict predict.cpp)
target_link_libraries(predict PRIVATE overlap::model)

if(TARGET overlap::overlap)
  foreach(example saxpy kmeans motif beyond_memory)
    add_executable(${example} ${example}.cu)
    target_link_libraries(${example} PRIVATE overlap::overlap)
  endforeach()
endif()
