#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "overlap/cli/command.hpp"
#include "overlap/records/bench_file.hpp"
#include "overlap/records/profile_file.hpp"

namespace overlap::cli {

/// The runs in results/ are built into the program, under the names of their folders.
std::optional<Document> recorded_profile(std::string_view name);
std::optional<Document> recorded_bench(std::string_view name);

/// A file, or if there is none of that name, a recording.
Document profile_document(const std::string& source);
Document bench_document(const std::string& source);

/// An option that takes several profiles, as words or with commas between.
void declare_profiles(Options& options, const std::string& name, const std::string& help,
                      Options::Take take);

inline void declare_sources(Options& options, std::string& profile, std::string& bench) {
  options.positional("PROFILE", "A file from calibrate, or a recording: h100, h200", profile);
  options.positional("BENCH", "A file from bench, or a recording: h100, h200", bench);
}

inline ProfileRecord load_profile(const std::string& source) {
  return parse_profile(profile_document(source));
}
inline BenchRecord load_bench(const std::string& source) {
  return parse_bench(bench_document(source));
}

}  // namespace overlap::cli
