#pragma once

#include <algorithm>
#include <cstddef>

#include "overlap/plan/workload.hpp"

namespace overlap::runtime {

/// Moves what a chunk yielded to the end of an appended array. The host does not know how much that
/// is, so a kernel does it.
struct Append {
  const unsigned long long* count = nullptr;  // of the values that the chunk yielded
  const std::byte* values = nullptr;
  std::size_t most = 0;  // bytes of values that the chunk has room for
  std::size_t value_size = 0;
  std::size_t* length = nullptr;  // of the array so far, in values, on the device
  std::size_t capacity = 0;       // in bytes; what does not fit is dropped

  /// How many of the chunk's bytes go into the array.
  [[nodiscard]] constexpr std::size_t size() const {
    const std::size_t yielded = *count * value_size;
    const std::size_t room = capacity > start() ? capacity - start() : 0;
    return std::min({yielded, most, room});
  }
  [[nodiscard]] constexpr std::size_t start() const { return *length * value_size; }
};

/// To an array that the device can write.
void launch_append(const Append& append, std::byte* array, StreamHandle stream);
/// For an array that it cannot: some of the chunk's bytes go to the start of `block`, and `place`
/// gets where in the array they belong.
void launch_append_part(const Append& append, Range bytes, std::byte* block, Range* place,
                        StreamHandle stream);
/// After either.
void launch_add_to_length(const Append& append, StreamHandle stream);

}  // namespace overlap::runtime
