#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace overlap::traces {

/// How a process ended.
struct Exit {
  int status = 0;  // as a shell would give it
  int signal = 0;  // if one ended it
};

/// Runs a program with our standard streams and these further variables. Signals that are sent to
/// us go to it until it ends. Throws `std::system_error` if it cannot be started.
Exit run_in_foreground(const std::vector<std::string>& command,
                       const std::map<std::string, std::string>& variables);

/// Runs a tool from one file to another, and returns whether it could and did well.
bool run_filter(const std::vector<std::string>& command, const std::filesystem::path& input,
                const std::filesystem::path& output);

/// Ends this process as that one did, so that a shell's loop stops on Ctrl-C, or returns its
/// status.
int exit_likewise(Exit exit);

}  // namespace overlap::traces
