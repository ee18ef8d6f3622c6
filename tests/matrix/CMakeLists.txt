overlap_test(matrix
  SOURCES accept_test.cpp property_test.cpp refuse_test.cpp summary_test.cpp
  USES matrix
  PRIVATE fmt::fmt ZLIB::ZLIB)
target_compile_definitions(matrix_test PRIVATE MATRIX_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs")
