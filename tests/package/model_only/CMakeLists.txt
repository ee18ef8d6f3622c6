# A user's project with no CUDA. scripts/test-package builds it.
cmake_minimum_required(VERSION 3.22)
project(model_only LANGUAGES CXX)

find_package(overlap 0.2 REQUIRED COMPONENTS model)
add_executable(predict ../../../examples/predict.cpp)
target_link_libraries(predict PRIVATE overlap::model)
