#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

namespace overlap::cli {

/// Returns the exit status: 0 done, 1 failed, 2 bad usage or input. `program` is the overlap
/// program, if this process is that.
int run_program(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err,
                bool err_is_terminal = false, const std::filesystem::path& program = {});

}  // namespace overlap::cli
