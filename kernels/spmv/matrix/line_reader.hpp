#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "formats/files.hpp"

namespace overlap::kernels::market {

/// Streams the lines of a plain or gzipped file through one buffer. Throws `InputError`.
class LineReader {
 public:
  static constexpr std::size_t buffer_size = std::size_t{1} << 20U;  // bounds a line, too

  explicit LineReader(const std::filesystem::path& path) : file_(path) {}

  /// The bytes ahead, as many as the buffer holds.
  std::string_view peek();

  /// The next line without its '\n', valid until the next call.
  std::optional<std::string_view> next();

  /// The number of the line last read, from 1.
  [[nodiscard]] std::size_t line() const { return line_; }

 private:
  void refill();

  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(buffer_size);
  formats::InputFile file_;
  std::string_view unread_{buffer_.get(), 0};
  std::size_t line_ = 0;
};

}  // namespace overlap::kernels::market
