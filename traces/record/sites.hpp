#pragma once

#include <map>
#include <string>

#include "traces/record/process_log.hpp"

namespace overlap::traces {

/// Where a process's calls were made: "frames.cu:41", or without debug information the function.
class Sites {
 public:
  /// It runs addr2line.
  explicit Sites(const ProcessLog& log);

  /// Empty if it is not known.
  [[nodiscard]] const std::string& of(const log::Call& call) const;

 private:
  std::map<std::uint32_t, std::string> by_stack_;
  std::map<std::uint32_t, std::string> by_python_line_;
};

}  // namespace overlap::traces
