#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "overlap/plan/errors.hpp"
#include "overlap/plan/workload.hpp"
#include "overlap/runtime/throttle.hpp"

namespace overlap {

namespace detail {

class JobChecker;
class JobList;
class JobReference;

/// A token that lasts as long as the object that holds it. A copy of the object has its own.
class Lifetime {
 public:
  Lifetime() = default;
  Lifetime(const Lifetime& /*other*/) {}
  Lifetime& operator=(const Lifetime& /*other*/) { return *this; }  // NOLINT(*-self-assignment)

  [[nodiscard]] std::weak_ptr<const void> token() const { return token_; }

 private:
  std::shared_ptr<const void> token_ = std::make_shared<char>();
};

}  // namespace detail

/// Which values of an array a range of items touches. Make one with the functions below.
class Pattern {
 public:
  /// A hint of how many times over the kernel loads the array from global memory, past its caches.
  /// It is used where the kernel cannot be timed on mapped memory, as when there is no GPU.
  [[nodiscard]] Pattern rereads(double factor) const {
    Pattern changed = *this;
    changed.rereads_ = factor;
    return changed;
  }

 private:
  friend class Job;
  friend class detail::JobChecker;
  friend Pattern split(std::size_t per_item);
  friend Pattern halo(std::size_t before, std::size_t after, std::size_t per_item);
  friend Pattern whole();
  template <class Offsets>
  friend Pattern by_offsets(const Offsets& offsets);

  std::size_t per_item_ = 0;
  std::size_t before_ = 0;
  std::size_t after_ = 0;
  bool may_be_one_per_item_ = false;  // as well as `per_item_`
  bool has_halo_ = false;
  bool whole_ = false;
  std::optional<std::vector<std::size_t>> offsets_;
  std::size_t offsets_unit_ = 0;  // of which every item's first offset is a multiple
  std::optional<double> rereads_;
};

/// Each item has `per_item` values of its own. Zero means the array's size over the item count.
inline Pattern split(std::size_t per_item = 0) {
  Pattern pattern;
  pattern.per_item_ = per_item;
  return pattern;
}

/// As `split`, and a chunk also reads some values on each side, as far as the array goes. With
/// rows of W values as items, `halo(W, W)` is the row above and the row below.
inline Pattern halo(std::size_t before, std::size_t after, std::size_t per_item = 0) {
  Pattern pattern = split(per_item);
  pattern.has_halo_ = true;
  pattern.before_ = before;
  pattern.after_ = after;
  return pattern;
}

/// Every item may read any value.
inline Pattern whole() {
  Pattern pattern;
  pattern.whole_ = true;
  return pattern;
}

/// Item i has the values from `offsets[i]` up to `offsets[i + 1]`.
template <class Offsets>
Pattern by_offsets(const Offsets& offsets) {
  Pattern pattern;
  pattern.offsets_.emplace(std::begin(offsets), std::end(offsets));
  return pattern;
}

/// A floating-point result may differ from its reference r by `absolute + relative * |r|`.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// Names one of a job's arrays.
template <class T>
struct Handle {
  BufferId id;
};

/// A range of a job's items, to compute now.
class Chunk {
 public:
  std::size_t begin = 0;
  std::size_t end = 0;
  StreamHandle stream = nullptr;
  /// For a job that `uses_throttle`, to pass to its kernel.
  Throttle throttle;
  /// Deprecated. For a job that `keeps_pace`: the time over which to spread the stores, or zero.
  Seconds pace{};

  [[nodiscard]] std::size_t size() const { return end - begin; }

  /// Index it as the whole array. Only what this chunk declares is there.
  template <class T>
  T* operator[](Handle<T> array) const {
    if (array.id >= arrays_->addresses.size()) throw InputError("a handle is of another job");
    return arrays_->row<T>(array.id);
  }

  /// A grid for a kernel whose blocks stride over the chunk. It is small when an input is mapped,
  /// so that some blocks store while others load, and for a `Pacer`, which needs all resident.
  [[nodiscard]] unsigned strided_grid(std::size_t items_per_block) const;

 private:
  friend class Job;
  const Arrays* arrays_ = nullptr;
  std::size_t most_blocks_ = 0;
};

/// A computation over a count of independent items, on arrays in host memory. It refers to those
/// arrays, which must stay where they are. Declarations throw `InputError`, naming the array.
class Job final : public Problem {
 public:
  using Body = std::function<void(const Chunk&)>;

  /// Chunks start at multiples of `granule`.
  explicit Job(std::size_t items, std::size_t granule = 1);

  template <std::ranges::contiguous_range Values>
  auto in(std::string name, const Values& values, Pattern pattern = overlap::split()) {
    return declare(std::move(name), Direction::In, std::span<const Value<Values>>{values},
                   std::move(pattern));
  }
  /// A temporary would be gone before the job runs.
  template <std::ranges::contiguous_range Values>
    requires(!std::ranges::borrowed_range<Values>)
  void in(std::string name, const Values&& values, Pattern pattern = {}) = delete;

  /// The kernel writes every value, and reads none before it has. Otherwise it is `in_out`.
  template <std::ranges::borrowed_range Values>
  auto out(std::string name, Values&& values, Pattern pattern = overlap::split()) {
    return declare(std::move(name), Direction::Out, std::span<Value<Values>>{values},
                   std::move(pattern));
  }
  template <std::ranges::borrowed_range Values>
  auto in_out(std::string name, Values&& values, Pattern pattern = overlap::split()) {
    return declare(std::move(name), Direction::InOut, std::span<Value<Values>>{values},
                   std::move(pattern));
  }

  /// Launches the kernel on `chunk.stream`, and does not wait. It is also called to time the kernel
  /// on copies of the data, so it must change nothing but the job's outputs, unless it `runs_once`.
  void on_gpu(Body launch) { launch_ = std::move(launch); }
  /// The same computation on the host, for `bench` to verify with. Floating-point results may
  /// differ by `tolerance`, as may the members of a struct of floats; all others must match.
  void on_cpu(Body compute, double tolerance = 0) {
    on_cpu(std::move(compute), Tolerance{tolerance, 0});
  }
  void on_cpu(Body compute, Tolerance tolerance);
  /// Has `bench` judge each value of an output by `matches(actual, expected)`, from several
  /// threads.
  template <class T, std::predicate<const T&, const T&> Matches>
  void compare_with(Handle<T> output, Matches matches) {
    require_output(output.id).accepts = [matches](const std::byte* actual,
                                                  const std::byte* expected) {
      return matches(*reinterpret_cast<const T*>(actual), *reinterpret_cast<const T*>(expected));
    };
  }
  /// Says that a launch has effects of its own, such as adding to a counter. Each item is then
  /// launched exactly once in each run. Nothing is timed beforehand, so there is no prediction, and
  /// `bench` and `check` refuse the job.
  void runs_once() { runs_once_ = true; }
  /// Promises that the kernel calls `wait_to_store(chunk.throttle, bytes)` before it stores to its
  /// outputs. Hybrid is slow without that.
  void uses_throttle() { paced_ = throttled_ = true; }
  /// Deprecated: promises that the kernel keeps to `Chunk::pace`, with a `Pacer`.
  void keeps_pace() { paced_ = true; }

  /// Where its arrays lie on the host.
  [[nodiscard]] Arrays arrays() const;

  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override;
  [[nodiscard]] Footprint footprint(const Launch& launch) const override;
  [[nodiscard]] bool can_pace() const override { return paced_; }
  [[nodiscard]] bool shares_pace() const override { return throttled_; }
  [[nodiscard]] bool must_run_once() const override { return runs_once_; }
  void fill(const Arrays& into) const override;
  void reference(const Piece& piece, const Arrays& on) const override;
  [[nodiscard]] double tolerance(BufferId buffer, std::size_t column) const override;
  [[nodiscard]] MatchRule match_rule(BufferId buffer) const override;
  [[nodiscard]] Launcher launcher() const override;

 private:
  friend class detail::JobChecker;
  friend class detail::JobList;
  friend class detail::JobReference;

  template <class Values>
  using Value = std::ranges::range_value_t<Values>;

  struct Array {
    const std::byte* data;
    std::size_t count;
    std::size_t value_size;
    Pattern pattern;
    bool may_have_padding;
    decltype(MatchRule::accepts) accepts;

    /// The first value of an item.
    [[nodiscard]] std::size_t start_of(std::size_t item) const;
    [[nodiscard]] Access access(BufferId id, Range items) const;
  };

  template <class T>
  Handle<T> declare(std::string name, Direction direction, std::span<T> values, Pattern pattern) {
    static_assert(std::is_trivially_copyable_v<T>, "the values are copied as bytes");
    return {declare(Buffer::of<std::remove_const_t<T>>(std::move(name), direction, values.size()),
                    {std::as_bytes(values).data(), values.size(), sizeof(T), std::move(pattern),
                     std::is_class_v<T> && !std::has_unique_object_representations_v<T>})};
  }
  BufferId declare(Buffer buffer, Array array);
  void infer_item_size(const Buffer& buffer, Array& array) const;
  /// The work of all items before this one: their count, and their own bytes.
  [[nodiscard]] double weight_before(std::size_t item) const;
  Array& require_output(BufferId id);
  void refuse_aliasing(const Buffer& buffer, const Array& array) const;

  std::size_t items_;
  std::size_t granule_;
  DeviceShape device_;
  std::vector<Array> arrays_;
  Body launch_;
  Body compute_;
  Tolerance tolerance_;
  bool paced_ = false;
  bool throttled_ = false;
  bool runs_once_ = false;
  std::uint64_t revision_ = 0;  // no two lists of arrays share one
  detail::Lifetime lifetime_;
};

}  // namespace overlap
