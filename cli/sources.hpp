#pragma once

#include "cli/command.hpp"
#include "formats/recordings.hpp"

namespace overlap::cli {

/// An option that takes several profiles, as words or with commas between.
void declare_profiles(Options& options, const std::string& name, const std::string& help,
                      Options::Take take);

inline void declare_sources(Options& options, std::string& profile, std::string& bench) {
  options.positional("PROFILE", "A file from calibrate, or a recording: h100, h200", profile);
  options.positional("BENCH", "A file from bench, or a recording: h100, h200", bench);
}

void declare_other_gpus(Options& options, std::vector<std::string>& sources);
std::vector<model::Profile> load_profiles(const std::vector<std::string>& sources);

void declare_as_stored(Options& options, bool& as_stored);

}  // namespace overlap::cli
