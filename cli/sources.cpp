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

void declare_other_gpus(Options& options, std::vector<std::string>& sources) {
  declare_profiles(options, "--other-gpus", "For split work, the profiles of the second GPU and on",
                   [&sources](const std::string& source) { sources.push_back(source); });
}

std::vector<model::Profile> load_profiles(const std::vector<std::string>& sources) {
  std::vector<model::Profile> profiles;
  profiles.reserve(sources.size());
  for (const std::string& source : sources)
    profiles.push_back(formats::load_profile(source).profile);
  return profiles;
}

void declare_as_stored(Options& options, bool& as_stored) {
  options.flag("--as-stored", "Do not refresh the profile by the bench file's plain probes",
               [&as_stored] { as_stored = true; });
}

}  // namespace overlap::cli
