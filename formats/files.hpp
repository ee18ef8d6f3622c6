#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "overlap/plan/units.hpp"

namespace overlap::formats {

/// A file's text, with the name to use in messages.
struct Document {
  std::string name;
  std::string text;
};

/// Unpacks gzip. Throws `InputError` if the file cannot be read or holds more than `limit`.
Document read_document(const std::filesystem::path& path, Bytes limit);

/// Throws `InputError` if writing `output` would replace one of the inputs, under any of its names.
void require_no_input(const std::filesystem::path& output,
                      const std::vector<std::filesystem::path>& inputs);

/// Whether it is "-", or another name for what standard output goes to.
bool is_standard_output(const std::filesystem::path& path);

/// Whether it is written in place, as standard output, a device or a pipe is.
bool is_stream(const std::filesystem::path& path);

/// Throws `InputError` if `write_atomically` would fail. Call it before work that takes long.
void require_writable(const std::filesystem::path& path);

/// The file holds either what it held before or all of `text`, whenever the program is stopped.
/// A name that ends in .gz is compressed. A stream is appended to.
void write_atomically(const std::filesystem::path& path, std::string_view text);

}  // namespace overlap::formats
