#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "overlap/plan/names.hpp"

namespace overlap::formats {

/// The files that took a measurement or a person to make. No other kind may replace one of them.
enum class FileKind : std::uint8_t { Other, Trace, Profile, Bench, Link, Workload };

inline constexpr Names<FileKind, 6> file_kind_names{
    "kind of file", {"other", "trace", "profile", "bench", "link", "workload"}};

/// Tells a file's kind from the start of its text. Other profilers' traces count as traces.
FileKind kind_of_text(std::string_view start);

/// The same for the file at a path. It is `Other` if there is no such file that can be read.
FileKind kind_of_file(const std::filesystem::path& path);

}  // namespace overlap::formats
