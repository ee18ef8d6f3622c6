#pragma once

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include <sys/wait.h>

#include "cli/console.hpp"
#include "formats/profile_file.hpp"
#include "support/command_test.hpp"

namespace overlap {

/// Runs whole processes in the test's folder, with the program named by PROGRAM as $overlap.
class ShellTest : public CommandTest {
 protected:
  [[nodiscard]] Reply shell(const std::string& line) const {
    const std::string script = "cd " + cli::shell_quoted(folder) +
                               " && export overlap=" + cli::shell_quoted(PROGRAM) + " && { " +
                               line + "; } >.out 2>.err </dev/null";
    const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, take(".out"), take(".err")};
  }

  [[nodiscard]] bool has_open_mpi() const {
    return shell("mpirun --version | grep -qE 'Open ?(MPI|RTE)'").status == 0;
  }
  /// The start of a command line. The ranks all run on this host.
  static std::string mpirun(int ranks) {
    return "mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 300 "
           "--host localhost -n " +
           std::to_string(ranks) + " ";
  }

  /// In order, with the hidden ones.
  [[nodiscard]] std::vector<std::string> files(const std::string& under = ".") const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator{folder / under}) {
      names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }
  [[nodiscard]] formats::ProfileRecord profile(const std::string& name) const {
    return formats::parse_profile(formats::read_document(folder / name, 16_MB));
  }

 private:
  [[nodiscard]] std::string take(const std::string& name) const {
    std::string text = formats::read_document(folder / name, 16_MB).text;
    std::filesystem::remove(folder / name);
    return text;
  }
};

}  // namespace overlap
