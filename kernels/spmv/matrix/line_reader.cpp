#include "kernels/spmv/matrix/line_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fmt/format.h>
#include <zlib.h>

#include "overlap/plan/errors.hpp"

namespace overlap::kernels::market {

LineReader::LineReader(const std::filesystem::path& path)
    : file_(gzopen(path.c_str(), "rb"), gzclose) {
  if (!file_) throw InputError(fmt::format("{}: {}", path.string(), std::strerror(errno)));
}

std::string_view LineReader::peek() {
  refill();
  return unread_;
}

std::optional<std::string_view> LineReader::next() {
  std::size_t length = unread_.find('\n');
  if (length == std::string_view::npos) {
    refill();
    if (unread_.empty()) return std::nullopt;
    length = std::min(unread_.find('\n'), unread_.size());
  }
  ++line_;
  if (length == buffer_size) {
    throw InputError(fmt::format("the line is longer than {} bytes", buffer_size - 1));
  }
  const std::string_view text = unread_.substr(0, length);
  unread_.remove_prefix(std::min(length + 1, unread_.size()));
  return text;
}

void LineReader::refill() {
  const std::size_t kept = unread_.size();
  std::memmove(buffer_.get(), unread_.data(), kept);
  const int added = gzread(file_.get(), &buffer_[kept], static_cast<unsigned>(buffer_size - kept));

  // A stream that is cut short still returns its bytes, so the count alone does not tell.
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw InputError(std::strerror(errno));
  if (status == Z_BUF_ERROR) throw InputError("the gzip stream is cut short; fetch the file again");
  if (added < 0) throw InputError("the gzip stream is damaged; fetch the file again");
  unread_ = {buffer_.get(), kept + static_cast<std::size_t>(added)};
}

}  // namespace overlap::kernels::market
