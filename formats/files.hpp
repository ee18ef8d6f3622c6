#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "overlap/plan/units.hpp"

namespace overlap::formats {

/// A file's text, with the name to use in messages.
struct Document {
  std::string name;
  std::string text;
};

/// Unpacks gzip. Throws `InputError` if the file cannot be read or holds more than `limit`.
Document read_document(const std::filesystem::path& path, Bytes limit);

/// Throws `InputError` if `write_atomically` would fail. Call it before work that takes long.
void require_writable(const std::filesystem::path& path);

/// The file holds either what it held before or all of `text`, whenever the program is stopped.
/// A name that ends in .gz is compressed.
void write_atomically(const std::filesystem::path& path, std::string_view text);

}  // namespace overlap::formats
