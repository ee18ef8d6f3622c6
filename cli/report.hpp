#pragma once

#include <filesystem>

#include "cli/console.hpp"

namespace overlap::cli {

/// Says where the page went, and whether it needs a network.
void save_report(const std::filesystem::path& path, const std::string& page, Console& console);

}  // namespace overlap::cli
