#include "plan/sketch.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"

namespace overlap::plan {
namespace {

constexpr std::size_t most_units = 1U << 20U;

std::vector<Buffer> describe(const std::vector<SketchedBuffer>& sketched) {
  if (sketched.empty() || sketched.size() > max_buffers) {
    throw InputError(fmt::format("a workload has from 1 to {} buffers, and this one has {}",
                                 max_buffers, sketched.size()));
  }
  std::vector<Buffer> buffers;
  for (const SketchedBuffer& buffer : sketched) {
    const auto require = [&](bool holds, std::string_view complaint) {
      if (!holds) throw InputError(fmt::format("buffer '{}' {}", buffer.name, complaint));
    };
    const bool only_read = buffer.direction == Direction::In;
    require(static_cast<bool>(buffer.size), "is empty");
    require(only_read || !buffer.shared, "is written, so chunks cannot share it");
    require(only_read || !buffer.halo, "is written, so it cannot have a halo");
    require(!buffer.shared || !buffer.halo, "is shared whole, so it cannot have a halo");
    require(buffer.rereads >= 1 && buffer.rereads <= 1e6, "needs rereads from 1 to 1e6");
    require(buffer.rereads * buffer.size.real() < 1e17, "would load more than 1e17 bytes");
    require(buffer.direction != Direction::Out || buffer.rereads == 1,
            "is only written, so it has no rereads");
    require(buffer.direction != Direction::Intermediate,
            "is an intermediate, which only a sequence of steps has");
    buffers.push_back(buffer.described());
  }
  return buffers;
}

}  // namespace

Sketch::Sketch(std::vector<SketchedBuffer> buffers)
    : Workload(describe(buffers)), sketched_(std::move(buffers)) {
  for (const SketchedBuffer& buffer : sketched_) {
    if (!buffer.shared) units_ = std::max(units_, std::min(most_units, buffer.size.count()));
  }
}

std::vector<Piece> Sketch::split(std::size_t chunks) const {
  std::vector<Piece> pieces;
  for (const Range units : split_evenly(units_, chunks)) pieces.push_back({{0, 1}, units});
  return pieces;
}

Footprint Sketch::footprint(const Launch& launch) const {
  const Range units = launch.piece.columns;
  Footprint footprint;
  footprint.reads.reserve(sketched_.size());
  footprint.writes.reserve(sketched_.size());
  for (BufferId id = 0; id < sketched_.size(); ++id) {
    const SketchedBuffer& buffer = sketched_[id];
    const std::size_t size = buffer.size.count();
    // In two parts, since size times unit can overflow.
    const auto cut = [&](std::size_t unit) {
      return size / units_ * unit + size % units_ * unit / units_;
    };
    const Range own{cut(units.begin), cut(units.end)};
    const auto traffic = [&](double factor) {
      const Bytes bytes{
          static_cast<std::size_t>(std::llround(static_cast<double>(own.size()) * factor))};
      return buffer.aligned ? Traffic{.aligned = bytes} : Traffic{.misaligned = bytes};
    };
    const std::size_t reach = buffer.shared ? size : buffer.halo.count();
    const Range read{own.begin - std::min(own.begin, reach), std::min(size, own.end + reach)};
    if (buffers()[id].is_input()) {
      footprint.reads.push_back({id, {{0, 1}, read}, traffic(buffer.rereads)});
    }
    if (buffers()[id].is_output()) footprint.writes.push_back({id, {{0, 1}, own}, traffic(1)});
  }
  return footprint;
}

}  // namespace overlap::plan
