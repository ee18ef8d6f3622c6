#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/bench_file.hpp"
#include "formats/profile_file.hpp"

namespace overlap::formats {

/// The runs in results/ are built into the program, under the names of their folders.
std::optional<Document> recorded_profile(std::string_view name);
std::optional<Document> recorded_bench(std::string_view name);

/// A file, or if there is none of that name, a recording.
Document profile_document(const std::string& source);
Document bench_document(const std::string& source);

inline ProfileRecord load_profile(const std::string& source) {
  return parse_profile(profile_document(source));
}
inline BenchRecord load_bench(const std::string& source) {
  return parse_bench(bench_document(source));
}

}  // namespace overlap::formats
