#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace overlap::kernels::market {

/// The shell command that unpacks the file, if `head`, its first bytes, are those of an archive.
std::optional<std::string> unpack_command(const std::filesystem::path& path, std::string_view head);

}  // namespace overlap::kernels::market
