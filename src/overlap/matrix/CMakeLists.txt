overlap_component(matrix
  SOURCES archive.cpp entries.cpp header.cpp line_reader.cpp matrix_market.cpp summary.cpp words.cpp
  USES plan
  PRIVATE fmt::fmt ZLIB::ZLIB)
