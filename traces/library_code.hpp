#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace overlap::traces {

/// Whether a source file or a module belongs to a library, where a user would not make a fix.
inline bool is_library_code(std::string_view path) {
  constexpr std::array<std::string_view, 13> folders{
      "/site-packages/", "/dist-packages/", "/lib/python",    "/usr/lib/",        "/usr/lib64/",
      "/usr/include/",   "/include/c++/",   "/include/cccl/", "/include/thrust/", "/include/cub/",
      "/usr/local/cuda", "/targets/",       "<frozen "};
  return std::ranges::any_of(folders, [&](std::string_view folder) {
    return path.find(folder) != std::string_view::npos;
  });
}

}  // namespace overlap::traces
