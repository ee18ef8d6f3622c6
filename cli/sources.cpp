#include "cli/sources.hpp"

#include <filesystem>
#include <sstream>

namespace overlap::cli {

void declare_profiles(Options& options, const std::string& name, const std::string& help,
                      Options::Take take) {
  options.each(name, "PROFILE", help, [take = std::move(take)](const std::string& text) {
    std::error_code absent;
    std::istringstream list{text};
    const char separator = std::filesystem::exists(text, absent) ? '\0' : ',';
    for (std::string source; std::getline(list, source, separator);) take(source);
  });
}

void declare_as_stored(Options& options, bool& as_stored) {
  options.flag("--as-stored", "Do not refresh the profile by the bench file's plain probes",
               [&as_stored] { as_stored = true; });
}

}  // namespace overlap::cli
