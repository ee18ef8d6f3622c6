#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "machine/machine.hpp"

namespace overlap::cli {

/// The GPUs that `--device` names, or else the one that falls to this rank.
class DeviceChoice {
 public:
  void declare(Options& options);
  /// Also takes a list, whose repeats are kept, and `all`.
  void declare_several(Options& options, const std::string& with_several);

  /// Never empty. Throws `NoDevice`, and `InputError` for a GPU that is not there.
  [[nodiscard]] std::vector<int> resolve(Console& console) const;
  /// For a rank that takes no account of the others. Throws `InputError` for several.
  [[nodiscard]] int or_first() const;
  /// Opens the first, on this thread.
  machine::Machine open(Console& console) const;

 private:
  std::vector<int> listed_;
  bool all_ = false;
};

}  // namespace overlap::cli
