#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/file_kind.hpp"
#include "overlap/plan/errors.hpp"
#include "overlap/plan/units.hpp"

struct gzFile_s;

namespace overlap::formats {

/// A file's text, with the name to use in messages.
struct Document {
  std::string name;
  std::string text;
};

/// Its message names the file.
class UnreadableFile : public InputError {
 public:
  using InputError::InputError;
};

/// A file that is read a block at a time. It unpacks gzip, and throws `UnreadableFile`.
class InputFile {
 public:
  static constexpr std::size_t block_size = 1U << 16U;

  explicit InputFile(const std::filesystem::path& path);

  /// Fills the buffer unless the file ends first, and returns the count of bytes.
  std::size_t read(std::span<char> buffer);
  /// Empty at the end. It lasts until the next call.
  std::string_view next_block() { return {block_.data(), read(block_)}; }

 private:
  std::shared_ptr<gzFile_s> file_;
  std::string block_;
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

/// Throws `InputError` if `write_atomically` would fail for a file of that kind. Call it before
/// work that takes long.
void require_writable(const std::filesystem::path& path, FileKind kind = FileKind::Other);

/// The file holds either what it held before or all of `text`, whenever the program is stopped.
/// A name that ends in .gz is compressed. A stream is appended to. It throws `InputError` rather
/// than replace a measurement with a file of another kind.
void write_atomically(const std::filesystem::path& path, std::string_view text);

using TextSink = std::function<void(std::string_view)>;
/// The same for a text that is too long to hold, which `produce` gives a piece at a time.
void write_in_pieces(const std::filesystem::path& path,
                     const std::function<void(const TextSink&)>& produce);

/// A word or a file's name, as a POSIX shell would need it.
std::string shell_quoted(const std::string& word);

}  // namespace overlap::formats
