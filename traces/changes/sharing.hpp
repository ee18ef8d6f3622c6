#pragma once

#include <optional>
#include <string_view>

#include "traces/trace.hpp"

namespace overlap::traces {

/// A sign that something other than the program's copies touches the memory that its kernels use.
/// The host's waits for kernels then matter as much as its waits for copies.
struct SharedMemory {
  std::string_view sign;  // as a clause, such as "the program uses managed memory"
  bool is_certain = true;
};

std::optional<SharedMemory> find_shared_memory(const Trace& trace);

}  // namespace overlap::traces
