#include "overlap/library/job.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"
#include "plan/host_arrays.hpp"
#include "runtime/device.hpp"

namespace overlap {
namespace {

constexpr std::size_t max_items = std::size_t{1} << 44U;

/// A job can be described and checked where there is no GPU.
DeviceShape shape_or_default() {
  try {
    return runtime::describe_current_device().shape;
  } catch (const NoDevice&) {
    return {};
  }
}

}  // namespace

unsigned Chunk::strided_grid(std::size_t items_per_block) const {
  return static_cast<unsigned>(std::min(ceil_div(size(), items_per_block), most_blocks_));
}

Job::Job(std::size_t items, std::size_t granule)
    : Problem(std::vector<Buffer>{}),
      items_(items),
      granule_(granule),
      device_(shape_or_default()) {
  if (items > max_items || granule == 0 || granule > max_items) {
    throw InputError(
        fmt::format("a job has at most {} items, and a granule of 1 or more", max_items));
  }
}

BufferId Job::declare(Buffer buffer, Array array) {
  const auto require = [&](bool holds, std::string_view complaint) {
    if (!holds) throw InputError(fmt::format("{} {}", buffer.name, complaint));
  };
  Pattern& pattern = array.pattern;
  require(arrays_.size() < max_buffers,
          fmt::format("is one more than the {} arrays allowed", max_buffers));
  require(pattern.rereads_.value_or(1) >= 1 && pattern.rereads_.value_or(1) <= 1e6,
          "needs rereads from 1 to 1e6");
  require(!buffer.is_output() || (!pattern.whole_ && pattern.before_ == 0 && pattern.after_ == 0),
          "is written, so with a halo or whole() its chunks' writes would overlap");
  if (pattern.offsets_) {
    require(pattern.offsets_->size() == items_ + 1,
            fmt::format("has {} offsets, and needs one more than the {} items",
                        pattern.offsets_->size(), items_));
    require(std::ranges::is_sorted(*pattern.offsets_), "has offsets that go down, or below zero");
    pattern.offsets_unit_ = std::accumulate(pattern.offsets_->begin(), pattern.offsets_->end() - 1,
                                            std::size_t{0}, std::gcd<std::size_t, std::size_t>);
  } else if (!pattern.whole_ && pattern.per_item_ == 0 && items_ > 0) {
    infer_item_size(buffer, array);
  }
  const bool overflows = items_ > 0 && pattern.per_item_ > array.count / items_;
  require(!overflows && array.start_of(items_) <= array.count,
          fmt::format("has {} values, so its last items would be out of bounds", array.count));
  require(!buffer.is_output() || (array.start_of(0) == 0 && array.start_of(items_) == array.count),
          fmt::format("has {} values, and the items leave some uncovered", array.count));
  refuse_aliasing(buffer, array);
  static std::atomic<std::uint64_t> revisions{0};
  revision_ = ++revisions;
  arrays_.push_back(std::move(array));
  return add(std::move(buffer));
}

void Job::infer_item_size(const Buffer& buffer, Array& array) const {
  Pattern& pattern = array.pattern;
  const std::size_t most = array.count / items_;
  const bool even = array.count % items_ == 0 && most > 0;
  if (pattern.before_ == 0 && pattern.after_ == 0 && (even || !pattern.has_halo_)) {
    pattern.per_item_ = most;
    if (even) return;
    throw InputError(fmt::format("{} has {} values, which do not split evenly over {} items",
                                 buffer.name, array.count, items_));
  }

  // The array may end in values that only the halo reaches, so several sizes of item can fit. What
  // is declared then covers them all, which is safe since it is only read.
  pattern.per_item_ = std::max<std::size_t>(1, most);
  if (most < 2) return;
  const std::size_t own =
      array.count - std::min(array.count, std::min(array.count, pattern.before_) +
                                              std::min(array.count, pattern.after_));
  const std::size_t least = std::max<std::size_t>(1, ceil_div(own, items_));
  if (least > most) {
    throw InputError(
        fmt::format("{} has {} values, which do not split evenly over {} items; give halo() the "
                    "values per item",
                    buffer.name, array.count, items_));
  }
  // In release 0.1 an item had one value, however long the array. That stays covered unless the
  // items are plainly rows, and the halo holds one.
  constexpr std::size_t shortest_row = 16;
  pattern.may_be_one_per_item_ =
      least < shortest_row || std::max(pattern.before_, pattern.after_) < least;
  pattern.before_ = std::min(pattern.before_, array.count) + (most - least) * items_;
}

Job::Array& Job::require_output(BufferId id) {
  if (id >= arrays_.size() || !buffers()[id].is_output())
    throw InputError("the handle is of no output of this job");
  return arrays_[id];
}

/// An output may be an input as well, if each item reads just what it then overwrites.
void Job::refuse_aliasing(const Buffer& buffer, const Array& array) const {
  const auto span_of = [](const Array& each) {
    const auto address = reinterpret_cast<std::uintptr_t>(each.data);
    return Range{address, address + each.count * each.value_size};
  };
  const auto item_bytes = [](const Array& each) {
    return each.pattern.before_ + each.pattern.after_ > 0
               ? 0
               : each.pattern.per_item_ * each.value_size;
  };
  for (BufferId id = 0; id < arrays_.size(); ++id) {
    const Buffer& other = buffers()[id];
    if (intersect(span_of(array), span_of(arrays_[id])).empty()) continue;
    if (!buffer.is_output() && !other.is_output()) continue;
    if (buffer.is_output() != other.is_output() && span_of(array) == span_of(arrays_[id]) &&
        item_bytes(array) > 0 && item_bytes(array) == item_bytes(arrays_[id])) {
      continue;
    }
    throw InputError(
        fmt::format("{} overlaps {} in memory, and one chunk would overwrite another's data",
                    buffer.name, other.name));
  }
}

void Job::on_cpu(Body compute, Tolerance tolerance) {
  if (const bool is_sound = tolerance.absolute >= 0 && tolerance.relative >= 0; !is_sound)
    throw InputError("a tolerance cannot be negative");
  compute_ = std::move(compute);
  tolerance_ = tolerance;
}

std::size_t Job::Array::start_of(std::size_t item) const {
  return pattern.offsets_ ? (*pattern.offsets_)[item] : item * pattern.per_item_;
}

Access Job::Array::access(BufferId id, Range items) const {
  const Range own{start_of(items.begin), start_of(items.end)};
  const Range values = pattern.whole_ ? Range{0, count}
                                      : Range{own.begin - std::min(own.begin, pattern.before_),
                                              own.end + std::min(count - own.end, pattern.after_)};
  Region region{{0, 1}, values.scaled(value_size)};
  const Bytes touched = region.size();
  if (pattern.may_be_one_per_item_) {
    region.bytes.begin = (items.begin - std::min(items.begin, pattern.before_)) * value_size;
  }
  // Unless told better, take each item to fetch one value of a shared array.
  if (pattern.whole_ && !pattern.rereads_) return {id, region, {.gathers = items.size()}};
  // A warp's load or store of values this narrow is a fraction of a line, and a request by itself.
  constexpr std::size_t warp_size = 32;
  if (value_size * warp_size < row_alignment && !pattern.rereads_) {
    return {id, region, {.gathers = ceil_div(values.size(), warp_size)}};
  }
  const Bytes bytes{static_cast<std::size_t>(touched.real() * pattern.rereads_.value_or(1))};
  const bool aligned =
      reinterpret_cast<std::uintptr_t>(data) % row_alignment == 0 &&
      (!pattern.offsets_ || pattern.offsets_unit_ * value_size % row_alignment == 0);
  return {id, region, aligned ? Traffic{.aligned = bytes} : Traffic{.misaligned = bytes}};
}

Arrays Job::arrays() const {
  Arrays host{buffers(), {}};
  // Only outputs are ever written, and those were declared without const.
  for (const Array& array : arrays_) host.addresses.push_back(const_cast<std::byte*>(array.data));
  return host;
}

double Job::weight_before(std::size_t item) const {
  auto weight = static_cast<double>(item);
  for (const Array& array : arrays_)
    weight += static_cast<double>(array.start_of(item) * array.value_size);
  return weight;
}

std::vector<Piece> Job::split(std::size_t chunks) const {
  // Cut at whole cache lines of every array where there are items enough, and balance by bytes.
  const std::size_t lined = std::lcm(granule_, row_alignment);
  const std::size_t granule = items_ / lined >= chunks ? lined : granule_;

  std::vector<Piece> pieces;
  const std::size_t granules = ceil_div(items_, granule);
  chunks = std::min(chunks, granules);
  for (std::size_t chunk = 1, begin = 0; chunk <= chunks; ++chunk) {
    const double goal = std::lerp(weight_before(0), weight_before(items_),
                                  static_cast<double>(chunk) / static_cast<double>(chunks));
    // Each chunk takes at least one granule, and leaves one for each that follows.
    std::size_t low = begin + 1;
    for (std::size_t high = granules - (chunks - chunk); low < high;) {
      const std::size_t middle = std::midpoint(low, high);
      if (weight_before(middle * granule) < goal) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    pieces.push_back({{0, 1}, {begin * granule, std::min(items_, low * granule)}});
    begin = low;
  }
  return pieces;
}

Footprint Job::footprint(const Launch& launch) const {
  const Range items = launch.piece.columns;
  // As if each thread took one item.
  const double threads_each =
      static_cast<double>(items.size()) / static_cast<double>(device_.multiprocessors);
  Footprint footprint{
      .rounds =
          std::max(1.0, threads_each / static_cast<double>(device_.threads_per_multiprocessor)),
      .crowded = true};
  footprint.guess = {this, weight_before(items.end) - weight_before(items.begin)};
  for (BufferId id = 0; id < arrays_.size(); ++id) {
    const Access access = arrays_[id].access(id, items);
    if (buffers()[id].is_input()) footprint.reads.push_back(access);
    if (buffers()[id].is_output()) footprint.writes.push_back(access);
  }
  return footprint;
}

void Job::fill(const Arrays& into) const {
  for (BufferId id = 0; id < arrays_.size(); ++id) {
    if (buffers()[id].is_input()) plan::copy_region(into, arrays(), id, buffers()[id].whole());
  }
}

void Job::reference(const Piece& piece, const Arrays& on) const {
  if (!compute_) throw InputError("the job has no on_cpu() to verify its results with");
  Chunk chunk;
  chunk.begin = piece.columns.begin;
  chunk.end = piece.columns.end;
  chunk.arrays_ = &on;
  compute_(chunk);
}

double Job::tolerance(BufferId buffer, std::size_t /*column*/) const {
  return buffers()[buffer].element == Element::Word ? 0 : tolerance_.absolute;
}

MatchRule Job::match_rule(BufferId buffer) const {
  return {tolerance_.relative, arrays_[buffer].accepts, arrays_[buffer].value_size};
}

Launcher Job::launcher() const {
  if (!launch_) throw InputError("the job has no on_gpu() to launch");
  const std::size_t multiprocessors = runtime::multiprocessor_count();
  const Throttle throttle = throttled_ ? Throttle::of_current_device() : Throttle{};
  return [this, throttle, multiprocessors](const Launch& launch, const Arrays& on,
                                           StreamHandle stream) {
    Chunk chunk;
    chunk.begin = launch.piece.columns.begin;
    chunk.end = launch.piece.columns.end;
    chunk.stream = stream;
    chunk.arrays_ = &on;
    if (throttled_) chunk.throttle = throttle.at(launch);
    bool narrow = launch.paced() && !throttled_;
    for (BufferId id = 0; id < arrays_.size(); ++id) {
      if (!launch.mapped[id]) continue;
      narrow |= buffers()[id].is_input();
      if (launch.paced())
        chunk.pace += arrays_[id].access(id, launch.piece.columns).region.size() / launch.pace;
    }
    chunk.most_blocks_ = narrow ? 2 * multiprocessors : std::numeric_limits<int>::max();
    launch_(chunk);
  };
}

}  // namespace overlap
