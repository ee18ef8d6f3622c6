#include "kernels/spmv/matrix/line_reader.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"

namespace overlap::kernels::market {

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
  unread_ = {buffer_.get(), kept + file_.read({&buffer_[kept], buffer_size - kept})};
}

}  // namespace overlap::kernels::market
