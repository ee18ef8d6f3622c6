#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <thread>

#include <fmt/format.h>

#include "library/located.hpp"
#include "library/padded_array.hpp"
#include "library/request.hpp"
#include "overlap/library/runner.hpp"
#include "plan/composite.hpp"
#include "plan/host_arrays.hpp"
#include "runtime/delay.hpp"

namespace overlap {

/// Runs one chunk at a time on padded copies of a job's arrays. A stray write shows as a change
/// outside what the chunk declares. A stray read shows as a change in the chunk's results, when the
/// values outside are changed.
class detail::JobChecker {
 public:
  /// `inputs` holds the job's arrays, wherever they lie.
  JobChecker(const Job& job, const Arrays& inputs)
      : job_(job), launcher_(job.launcher()), copies_{job.buffers(), {}} {
    for (BufferId id = 0; id < buffers().size(); ++id) {
      const Job::Array& declared = job.arrays_[id];
      const library::PaddedArray& array = arrays_.emplace_back(
          buffers()[id], buffers()[id].is_input() ? inputs.addresses[id] : nullptr,
          declared.value_size, declared.pattern.per_item_);
      copies_.addresses.push_back(array.bytes(array.inside()).data());
    }
  }

  void run() {
    const std::vector<Piece> parts = job_.split(5);
    if (parts.empty()) return;
    // The check starts at the middle chunk, which has neighbours on both sides and so gives the
    // best advice.
    for (std::size_t i = 0; i < parts.size(); ++i)
      check_chunk(parts[(i + parts.size() / 2) % parts.size()]);
    // A kernel that overruns its chunk may happen to fit those cuts, so one more is small and odd.
    const std::vector<Piece> small = job_.split(1021);
    check_chunk(small[small.size() / 2]);
    check_stream();
  }

  /// Runs the whole job, and copies its outputs.
  void compute_into(const Arrays& arrays) {
    for (library::PaddedArray& array : arrays_) array.set_background(plain);
    for (const Piece& whole : job_.split(1)) {
      piece_ = whole;
      launch();
    }
    for (BufferId id = 0; id < arrays_.size(); ++id) {
      if (buffers()[id].is_output()) plan::copy_region(arrays, copies_, id, buffers()[id].whole());
    }
  }

 private:
  using Disturbance = library::PaddedArray::Disturbance;
  using Results = std::vector<std::vector<std::byte>>;  // by array

  // Outputs and margins hold one of these before a launch. As a float, the second outweighs any
  // sum.
  static constexpr std::byte plain{0x00};
  static constexpr std::byte marked{0x7f};

  [[nodiscard]] std::span<const Buffer> buffers() const { return job_.buffers(); }

  void check_chunk(const Piece& piece) {
    piece_ = piece;
    declared_.clear();
    runs_.clear();
    for (BufferId id = 0; id < arrays_.size(); ++id) {
      runs_.push_back(arrays_[id].places_of(job_.access(id, piece).region));
      declared_.push_back({runs_[id].front().begin, runs_[id].back().end});
    }
    expected_ = run_on(plain);
    repeatable_ = true;
    for (BufferId id = 0; id < arrays_.size(); ++id) {
      if (buffers()[id].is_input()) check_reads(id);
    }
    Results on_marked = run_on(marked);
    for (BufferId id = 0; id < arrays_.size(); ++id) {
      // A shared output is never written in full, and a runner clears what must start as zeros.
      if (buffers()[id].writes != Writes::Own) on_marked[id] = expected_[id];
      if (!buffers()[id].is_input()) check_all_written(id, on_marked[id]);
    }
    if (!differs(on_marked)) return;
    const auto first = std::ranges::mismatch(on_marked, expected_).in1 - on_marked.begin();
    refuse(
        buffers()[first].name,
        "depends on what an output held before the launch. Declare that output with in_out() if a "
        "chunk reads its own values, or writes only part of each; it may not read another chunk's");
  }

  Results run_on(std::byte background) {
    for (library::PaddedArray& array : arrays_) array.set_background(background);
    launch();
    for (BufferId id = 0; id < arrays_.size(); ++id) check_writes(id);
    return take_results();
  }

  void launch() {
    launcher_({piece_}, copies_, stream_.get());
    const cudaError_t launched = cudaGetLastError();
    OVERLAP_CUDA(cudaDeviceSynchronize());
    check_cuda(launched, "the job's launch", __FILE__, __LINE__);
  }

  /// Copies the chunk's results, and restores the outputs for the next launch.
  Results take_results() {
    Results results(arrays_.size());
    for (BufferId id = 0; id < arrays_.size(); ++id) {
      if (!buffers()[id].is_output()) continue;
      for (const Range run : runs_[id]) {
        const std::span<const std::byte> bytes = arrays_[id].bytes(run);
        results[id].insert(results[id].end(), bytes.begin(), bytes.end());
        arrays_[id].restore(run);
      }
    }
    return results;
  }

  /// Whether results differ from those expected. Atomics can make them do so by chance, and then
  /// only a new NaN counts.
  bool differs(const Results& results) {
    if (results == expected_) return false;
    for (int attempt = 0; attempt < 4 && repeatable_; ++attempt)
      repeatable_ = run_on(plain) == expected_;
    if (repeatable_) return true;
    for (BufferId id = 0; id < arrays_.size(); ++id) {
      const Element element = buffers()[id].element;
      if (element == Element::Float &&
          count_nans<float>(results[id]) > count_nans<float>(expected_[id]))
        return true;
      if (element == Element::Double &&
          count_nans<double>(results[id]) > count_nans<double>(expected_[id]))
        return true;
    }
    return false;
  }

  template <class T>
  static std::size_t count_nans(const std::vector<std::byte>& bytes) {
    const std::span values{reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
    return std::ranges::count_if(values, [](T value) { return std::isnan(value); });
  }

  [[nodiscard]] bool is_shaped(BufferId id) const {
    return job_.arrays_[id].pattern.shape_.has_value();
  }

  /// Returns the places that the chunk does not declare.
  [[nodiscard]] std::vector<Range> outside(BufferId id) const {
    std::vector<Range> gaps{{}};
    for (const Range run : runs_[id]) {
      gaps.back().end = run.begin;
      gaps.push_back({run.end, arrays_[id].all().end});
    }
    return gaps;
  }

  void check_writes(BufferId id) const {
    const library::PaddedArray& array = arrays_[id];
    if (!buffers()[id].is_output()) {
      if (const auto changed = array.find_changes(array.all())) {
        refuse(buffers()[id].name,
               fmt::format("is an input, and {} written. Declare it with in_out()",
                           describe(id, *changed)));
      }
      return;
    }
    for (const Range gap : outside(id)) {
      if (const auto changed = array.find_changes(gap)) {
        if (is_shaped(id))
          refuse(buffers()[id].name, "is written outside the chunk's rows and columns: " +
                                         describe(id, *changed) + " written");
        refuse(buffers()[id].name,
               fmt::format("is written outside what the chunk declares: {} written, and {} its "
                           "own. Index it as the whole array, "
                           "from chunk.begin up to chunk.end, or declare what an item writes with "
                           "split(n) or by_offsets()",
                           describe(id, *changed), describe(id, declared_[id])));
      }
    }
  }

  /// Looks for values that the chunk left unwritten. It also clears the padding of structs, which a
  /// kernel need not write.
  void check_all_written(BufferId id, std::vector<std::byte>& on_marked) const {
    const std::size_t size = arrays_[id].value_size();
    const bool has_padding =
        job_.arrays_[id].may_have_padding && buffers()[id].element == Element::Word;
    if (on_marked == expected_[id]) return;
    for (std::size_t value = 0; value < on_marked.size() / size; ++value) {
      std::size_t unwritten = 0;
      for (std::size_t at = value * size; at < (value + 1) * size; ++at) {
        if (expected_[id][at] != plain || on_marked[at] != marked) continue;
        ++unwritten;
        if (has_padding) on_marked[at] = plain;
      }
      if (unwritten < size) continue;
      const std::size_t width = runs_[id].front().size();
      const std::size_t place = runs_[id][value / width].begin + value % width;
      refuse(buffers()[id].name,
             fmt::format("is an output, and {} left as it was. Write every value, or declare it "
                         "with in_out() to keep the others",
                         describe(id, {place, place + 1})));
    }
  }

  /// Whether the results depend on what an input holds at these places.
  bool reads(BufferId id, const std::vector<Range>& places) {
    return !std::ranges::all_of(places, &Range::empty) &&
           std::ranges::any_of(std::array{Disturbance::Neighbours, Disturbance::Bits},
                               [&](Disturbance change) {
                                 for (const Range run : places) arrays_[id].change(run, change);
                                 launch();
                                 for (const Range run : places) arrays_[id].restore(run);
                                 return differs(take_results());
                               });
  }

  void check_reads(BufferId id) {
    if (is_shaped(id)) {
      if (!reads(id, outside(id))) return;
      refuse(buffers()[id].name,
             "is read outside the chunk's rows and columns. Give its pattern with_halo(), or a "
             "wider one");
    }
    const Range own = declared_[id];
    const Range inside = arrays_[id].inside();
    // This bisects for the least distance beyond which nothing is read.
    const auto reach = [&](std::size_t most, const auto& beyond) {
      if (!reads(id, {beyond(0)})) return std::size_t{0};
      std::size_t low = 1;
      while (low < most) {
        const std::size_t middle = std::midpoint(low, most);
        if (reads(id, {beyond(middle)})) {
          low = middle + 1;
        } else {
          most = middle;
        }
      }
      return low;
    };
    const std::size_t end = arrays_[id].all().end;
    const std::size_t before =
        reach(own.begin, [&](std::size_t distance) { return Range{0, own.begin - distance}; });
    const std::size_t after =
        reach(end - own.end, [&](std::size_t distance) { return Range{own.end + distance, end}; });
    if (before + after == 0) return;

    const Range read{own.begin - before, own.end + after};
    const Job::Array& array = job_.arrays_[id];
    const std::size_t items_begin = inside.begin + array.start_of(piece_.columns.begin);
    const std::size_t items_end = inside.begin + array.start_of(piece_.columns.end);
    std::string advice;
    if (read.begin < inside.begin || read.end > inside.end) {
      advice = fmt::format("It has only {} values, so keep the kernel within them", inside.size());
    } else if (buffers()[id].is_output()) {
      advice = "Other chunks overwrite those, so read one array and write another";
    } else if (array.pattern.offsets_ || before + after > inside.size() / 4) {
      advice = "Declare it whole(), unless the kernel should index it as the whole array";
    } else {
      advice =
          fmt::format("Declare it halo({}, {})", items_begin - read.begin, read.end - items_end);
    }
    refuse(buffers()[id].name,
           fmt::format("is read outside what the chunk declares: {} read, and {} declared. {}",
                       describe(id, read), describe(id, own), advice));
  }

  /// While `chunk.stream` is kept waiting, no output may change. On a busy machine the delay can
  /// end before the outputs have been looked at, and then a longer one is tried.
  void check_stream() {
    using namespace std::chrono_literals;
    for (const std::chrono::milliseconds delay : {10ms, 60ms, 360ms}) {
      for (library::PaddedArray& array : arrays_) array.set_background(marked);
      const runtime::Event delay_ended = runtime::make_event();
      runtime::launch_delay(stream_.get(), delay);
      OVERLAP_CUDA(cudaEventRecord(delay_ended.get(), stream_.get()));
      launcher_({piece_}, copies_, stream_.get());
      std::this_thread::sleep_for(5ms);
      std::string changed;
      for (BufferId id = 0; id < arrays_.size(); ++id) {
        if (arrays_[id].find_changes(declared_[id])) changed = buffers()[id].name;
      }
      const bool still_waiting = cudaEventQuery(delay_ended.get()) == cudaErrorNotReady;
      OVERLAP_CUDA(cudaDeviceSynchronize());
      if (changed.empty()) return;
      if (still_waiting)
        refuse(changed,
               "is written by work that is not on chunk.stream. Pass that stream to every launch "
               "and library call");
    }
  }

  /// Returns words such as "values 3 to 7 are", by the array's own indices.
  [[nodiscard]] std::string describe(BufferId id, Range places) const {
    const auto first = static_cast<std::ptrdiff_t>(places.begin - arrays_[id].inside().begin);
    if (places.size() == 1) return fmt::format("value {} is", first);
    return fmt::format("values {} to {} are", first,
                       first + static_cast<std::ptrdiff_t>(places.size()) - 1);
  }

  [[noreturn]] void refuse(const std::string& array, const std::string& complaint) const {
    throw InputError(fmt::format("{} {}. This is for the chunk of items {} to {}.", array,
                                 complaint, piece_.columns.begin, piece_.columns.end - 1));
  }

  const Job& job_;
  Launcher launcher_;
  std::vector<library::PaddedArray> arrays_;
  Arrays copies_;
  runtime::Stream stream_ = runtime::make_stream();

  // These describe the chunk that is being checked.
  Piece piece_;
  std::vector<std::vector<Range>> runs_;  // by array, the places that it declares
  std::vector<Range> declared_;           // from the first of those to the last
  Results expected_;
  bool repeatable_ = true;
};

namespace {

library::Locations enter_check(const Problem& problem, const Arrays& host) {
  if (problem.must_run_once())
    throw InputError("check repeats each launch, and this job runs_once()");
  if (problem.must_run_in_order())
    throw InputError("check launches chunks apart, and this job runs_in_order()");
  library::follow_caller(library::devices_of({}));
  return library::locate(host);
}

void check_jobs(const detail::Linked& linked) {
  enter_check(*linked.problem, linked.host);
  const auto& jobs = dynamic_cast<const plan::Composite&>(*linked.problem);
  const plan::HostArrays state{jobs.buffers()};
  jobs.fill(state);

  std::vector<std::size_t> firsts;  // of each job, which may appear many times
  std::set<const Workload*> seen;
  for (std::size_t index = 0; index < jobs.tasks(); ++index) {
    if (!jobs.runs_on_host(index) && seen.insert(jobs.task(index).work.get()).second)
      firsts.push_back(index);
  }
  for (std::size_t index = 0; index <= firsts.back(); ++index) {
    const auto& job = dynamic_cast<const Job&>(*jobs.task(index).work);
    const Arrays own = jobs.arrays_of(index, state);
    if (jobs.runs_on_host(index)) {
      for (const Piece& whole : job.split(1)) job.reference(whole, own);
      continue;
    }
    detail::JobChecker checker{job, own};
    if (std::ranges::binary_search(firsts, index)) checker.run();
    if (index < firsts.back()) checker.compute_into(own);
  }
}

}  // namespace

void check(const Job& job) {
  const library::Locations locations = enter_check(job, job.arrays());
  if (plan::never_crossing(locations.buffers).none())
    return detail::JobChecker{job, job.arrays()}.run();
  const plan::HostArrays on_host{job.buffers()};
  job.fill(on_host);
  detail::JobChecker{job, on_host}.run();
}

void check(const Sequence& sequence) { check_jobs(sequence.link()); }
void check(const Batch& batch) { check_jobs(batch.link()); }

}  // namespace overlap
