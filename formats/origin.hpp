#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "machine/machine.hpp"

namespace overlap::formats {

/// Where a file came from.
struct Origin {
  machine::Machine machine;
  std::string version;
  std::string commit;
  std::string date;
  std::string command;

  static Origin now(machine::Machine machine, std::string command);

  /// `date`, as the time since 1970, if it can be read.
  [[nodiscard]] std::optional<Seconds> time() const;
  /// The time since `date`. It is endless if that cannot be read, or lies in the future.
  [[nodiscard]] Seconds age() const;

  /// One line: the GPU, its link, and when it was measured.
  [[nodiscard]] std::string describe() const;
};

std::string_view program_version();
std::string_view program_commit();

}  // namespace overlap::formats
