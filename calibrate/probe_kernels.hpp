#pragma once

#include <cstddef>

#include "overlap/runtime/throttle.hpp"

namespace overlap::calibrate {

/// A kernel that only moves words, between registers and wherever the pointers lead.
struct WordTraffic {
  const std::byte* source = nullptr;
  Bytes loads;
  std::byte* target = nullptr;
  Bytes stores;
  Throttle throttle;
};

/// Loads and stores advance in proportion, in coalesced runs.
void move_words(const WordTraffic& traffic, std::size_t blocks, StreamHandle stream);

/// Loads `count` single words from scattered places in `size` bytes, a power of two.
void gather_words(std::byte* source, Bytes size, std::size_t count, std::size_t blocks,
                  StreamHandle stream);

/// Has every thread that the SMs can hold do a fixed amount of arithmetic, for some tens of
/// microseconds.
void fill_sms(const DeviceShape& shape, StreamHandle stream);

}  // namespace overlap::calibrate
