#pragma once

#include <cstddef>
#include <functional>

namespace overlap::machine {

/// A variable's value, or null, as from `getenv`.
using Environment = std::function<const char*(const char* name)>;

/// This process's place among those that srun, mpirun or torchrun started. With no launcher, it is
/// alone.
struct Rank {
  std::size_t index = 0;
  std::size_t count = 1;  // a guess, but more than one, if the launcher does not say
  std::size_t index_on_node = 0;
  std::size_t count_on_node = 1;  // the least that it can be, if the launcher does not say
  bool gpus_masked = false;       // so another rank may see other GPUs under the same numbers

  static Rank from(const Environment& environment, bool has_terminal = false);
  static Rank of_this_process();

  [[nodiscard]] bool alone() const { return count == 1; }
  /// Which to take of the GPUs that it sees.
  [[nodiscard]] int device(std::size_t visible) const;
  /// Whether the node has too few GPUs for its ranks, as far as this rank can tell.
  [[nodiscard]] bool oversubscribed(std::size_t visible) const;
};

}  // namespace overlap::machine
