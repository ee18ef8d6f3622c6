#pragma once

#include <cstddef>

#include "kernels/matmul/matmul.hpp"

namespace overlap::kernels::matmul {

/// What a kernel needs to compute one piece of C.
struct Arguments {
  const float* a;  // all three at the piece's corner
  const float* b;
  float* c;
  std::size_t a_pitch;
  std::size_t b_pitch;
  std::size_t c_pitch;
  int rows;
  int columns;
  int depth;

  static Arguments of(const Piece& piece, const Arrays& arrays, std::size_t depth) {
    return {arrays.row<float>(Matmul::A, piece.rows.begin),
            arrays.row<float>(Matmul::B) + piece.columns.begin,
            arrays.row<float>(Matmul::C, piece.rows.begin) + piece.columns.begin,
            arrays.pitch<float>(Matmul::A),
            arrays.pitch<float>(Matmul::B),
            arrays.pitch<float>(Matmul::C),
            static_cast<int>(piece.rows.size()),
            static_cast<int>(piece.columns.size()),
            static_cast<int>(depth)};
  }
};

}  // namespace overlap::kernels::matmul
