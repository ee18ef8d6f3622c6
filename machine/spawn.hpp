#pragma once

#include <csignal>
#include <map>
#include <string>
#include <vector>

#include <sys/types.h>

namespace overlap::machine {

/// What a child does not inherit.
struct ChildSetup {
  std::map<int, int> descriptors;  // each of the child's, and the one of ours that it copies
  std::map<std::string, std::string> variables;
  const sigset_t* blocked_signals = nullptr;
};

/// Starts a program, which is looked for on PATH. Throws `std::system_error` if it cannot.
pid_t spawn(const std::vector<std::string>& command, const ChildSetup& setup);

}  // namespace overlap::machine
