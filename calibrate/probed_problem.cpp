#include "calibrate/probed_problem.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "calibrate/probe.hpp"
#include "calibrate/slice.hpp"
#include "plan/composite.hpp"

namespace overlap::calibrate {

namespace {

using namespace std::chrono_literals;

/// Slices grow by this factor, until one is long enough to time well or as large as is allowed. A
/// small one makes the last two slices' line that of the largest, where most blocks are resident.
constexpr std::size_t growth = 2;
constexpr Seconds long_enough = 20ms;
constexpr double least_work = 256e3;
constexpr double always_allowed = 4e6;
constexpr double most_work = 128e6;
/// A buffer that costs less than this many passes over the bus is taken to cross once.
constexpr double one_pass = 1.25;

bool contains(Range outer, Range inner) { return intersect(outer, inner) == inner; }

Bytes size_of(const std::vector<Access>& accesses, BufferId id) {
  Bytes size;
  for (const Access& access : accesses)
    size += access.buffer == id ? access.region.size() : Bytes{};
  return size;
}

}  // namespace

class ProbedProblem::Prober {
 public:
  Prober(const Problem& problem, runtime::Context context, const Launch& launch,
         const Arrays& device)
      : problem_(problem), context_(context), launch_(launch), device_(device) {
    const Footprint footprint = problem.footprint(launch);
    for (const auto* accesses : {&footprint.reads, &footprint.writes}) {
      for (const Access& access : *accesses) {
        kernel_.mappable[access.buffer] = problem.buffers()[access.buffer].can_be_mapped();
      }
    }
  }

  /// It has no costs if nothing can be mapped, or the work cannot be cut small enough.
  Kernel probe(model::Duplex rates) && {
    if (kernel_.mappable.none()) return {};
    grow_slices();
    if (slices_.empty()) return {};
    BufferSet inputs;
    BufferSet outputs;
    BufferSet crossing_once = kernel_.mappable;
    for (BufferId id = 0; id < problem_.buffers().size(); ++id) {
      inputs[id] = static_cast<bool>(size_of(slices_.back().slice.footprint().reads, id));
      if (!kernel_.mappable[id]) continue;
      learn_traffic(id, rates);
      outputs[id] = problem_.buffers()[id].direction == Direction::Out;
      if (kernel_.loads.contains(id)) crossing_once.reset(id);
    }
    // What implicit, hybrid and mixed map.
    for (const BufferSet mapped : {kernel_.mappable, outputs, crossing_once}) {
      if (mapped.none() || std::ranges::count(kernel_.costs, mapped, &Cost::mapped) > 0) continue;
      kernel_.costs.push_back({mapped, added_by(mapped)});
      if ((inputs & ~mapped).any()) kernel_.costs.back().copy_delay = copy_delay(mapped, rates.h2d);
    }
    return std::move(kernel_);
  }

 private:
  struct TimedSlice {
    Slice slice;
    std::map<unsigned long long, Slice::Times> times;  // by the set that is mapped

    [[nodiscard]] double work() const { return slice.footprint().guess->work; }
    Slice::Times time(BufferSet mapped) {
      const auto [entry, is_new] = times.try_emplace(mapped.to_ullong());
      if (is_new) entry->second = slice.time(mapped);
      return entry->second;
    }
  };

  /// The middle one of those pieces of the launch's task that lie within it.
  [[nodiscard]] std::optional<Piece> middle_piece(std::size_t chunks) const {
    std::vector<Piece> pieces = problem_.split(chunks);
    std::erase_if(pieces, [&](const Piece& piece) {
      return !contains(launch_.piece.rows, piece.rows) ||
             !contains(launch_.piece.columns, piece.columns);
    });
    return pieces.empty() ? std::nullopt : std::optional{pieces[pieces.size() / 2]};
  }

  [[nodiscard]] double work_of(const Piece& piece) const {
    return problem_.footprint({piece}).guess->work;
  }

  /// Keeps the last two.
  void grow_slices() {
    const std::vector<Piece> tasks = problem_.split(1);
    const double whole =
        work_of(*std::ranges::find(tasks, problem_.task_of(launch_.piece),
                                   [&](const Piece& piece) { return problem_.task_of(piece); }));
    const double allowed = std::clamp(whole / 16, always_allowed, most_work);
    // Pieces are uneven, so the largest that is allowed may take a few more cuts.
    auto fewest = static_cast<std::size_t>(std::ceil(whole / allowed));
    for (int attempt = 0; attempt < 8; ++attempt) {
      const std::optional<Piece> piece = middle_piece(fewest);
      if (piece && work_of(*piece) <= allowed) break;
      fewest += 1 + fewest / 8;
    }
    std::size_t chunks = fewest * growth;
    while (whole / static_cast<double>(chunks * growth) >= least_work && chunks < 4096)
      chunks *= growth;

    const BufferSet written = plan::written_buffers(problem_);
    const Volume volume = Volume::of(problem_.buffers());
    rest_.emplace(fewest > 1 ? volume.in + volume.out : Bytes{});
    for (; chunks >= fewest; chunks /= growth) {
      const std::optional<Piece> piece = middle_piece(chunks);
      if (!piece || work_of(*piece) > allowed) continue;
      if (!slices_.empty() && work_of(*piece) < 1.4 * slices_.back().work()) continue;
      if (slices_.size() == 2) slices_.pop_front();
      Launch part = launch_;
      part.piece = *piece;
      slices_.push_back({{problem_, context_, std::move(part), device_, written, *rest_}});
      if (slices_.back().time(kernel_.mappable).mapped > long_enough && slices_.size() == 2) break;
    }
  }

  /// Through the times of the two slices, with no less than `least_fixed` at no work.
  template <class TimeOf>
  Line line_through(const TimeOf& time_of, Seconds least_fixed) {
    TimedSlice& small = slices_.front();
    TimedSlice& large = slices_.back();
    const Seconds most = time_of(large);
    if (&small == &large) return {{}, most / large.work()};
    const Seconds slope = (most - time_of(small)) / (large.work() - small.work());
    const Seconds fixed = std::clamp(most - slope * large.work(), least_fixed, most);
    return {fixed, (most - fixed) / large.work()};
  }

  /// What mapping adds to the launch's time.
  Line added_by(BufferSet mapped) {
    return line_through(
        [&](TimedSlice& slice) {
          const auto [on_device, on_bus] = slice.time(mapped);
          return std::max(Seconds{}, on_bus - on_device);
        },
        {});
  }

  /// Stores take a while to build a queue, so a short launch may not delay a copy at all.
  Line copy_delay(BufferSet mapped, Rate rate) {
    return line_through(
        [&](TimedSlice& slice) {
          const Bytes size = std::min(64_MiB, size_lasting(slice.time(mapped).mapped + 20us, rate));
          return slice.slice.delay_of_copy(mapped, size);
        },
        -Seconds::max());
  }

  void learn_traffic(BufferId id, model::Duplex rates) {
    TimedSlice& large = slices_.back();
    const BufferSet alone = BufferSet{}.set(id);
    const Seconds added = added_by(alone).per_work * large.work();
    // A kernel that takes far longer mapped is held up by the bus all the time.
    const Seconds on_bus = added + std::min(added, large.time(alone).on_device);
    const Footprint& footprint = large.slice.footprint();
    const Bytes read = size_of(footprint.reads, id);
    const Bytes written = size_of(footprint.writes, id);
    const double passes = on_bus / (read / rates.h2d + written / rates.d2h);
    // Every chunk may read all of a shared buffer, so it never counts as crossing once.
    const bool is_shared = read >= problem_.buffers()[id].size();
    if (passes < one_pass && !is_shared) return;
    if (read) kernel_.loads[id] = passes * read.real() / large.work();
    if (written) kernel_.stores[id] = passes * written.real() / large.work();
  }

  const Problem& problem_;
  runtime::Context context_;
  const Launch& launch_;
  const Arrays& device_;
  std::optional<OtherTraffic> rest_;
  std::deque<TimedSlice> slices_;
  Kernel kernel_;
};

ProbedProblem::ProbedProblem(const Problem& problem, runtime::KernelTimer& timer,
                             model::Duplex mapped)
    : Forwarding(problem) {
  const auto is_guessed = [&](const Piece& piece) {
    return problem.footprint({piece}).guess.has_value();
  };
  if (std::ranges::none_of(problem.split(1), is_guessed)) return;
  timer.visit_launches([&](const Launch& launch, const Arrays& device) {
    const std::optional<Footprint::Guess> guess = problem.footprint(launch).guess;
    if (!guess || kernels_.contains(guess->kernel)) return;
    kernels_[guess->kernel] = Prober{problem, timer.context(), launch, device}.probe(mapped);
  });
}

Footprint ProbedProblem::footprint(const Launch& launch) const {
  Footprint guessed = Forwarding::footprint(launch);
  const auto found = guessed.guess ? kernels_.find(guessed.guess->kernel) : kernels_.end();
  if (found == kernels_.end() || found->second.costs.empty()) return guessed;
  const Kernel& kernel = found->second;
  const double work = guessed.guess->work;

  // The probe's times hold all that the shape of the grid does.
  Footprint probed{std::move(guessed.reads), std::move(guessed.writes)};
  probed.guess = guessed.guess;
  const auto replace = [&](std::vector<Access>& accesses,
                           const std::map<BufferId, double>& per_work) {
    for (auto& [id, region, traffic] : accesses) {
      const auto costly = per_work.find(id);
      traffic = {region.size()};
      if (costly == per_work.end()) continue;
      const Bytes bytes{static_cast<std::size_t>(costly->second * work)};
      traffic = {std::max(bytes, region.size() + 1_B)};
    }
  };
  replace(probed.reads, kernel.loads);
  replace(probed.writes, kernel.stores);
  const auto cost = std::ranges::find(kernel.costs, launch.mapped & kernel.mappable, &Cost::mapped);
  if (cost == kernel.costs.end()) return probed;
  probed.probed = {cost->added.fixed, cost->added.per_work * work};
  if (const std::optional<Line>& delay = cost->copy_delay)
    probed.probed->copy_delay = std::max(Seconds{}, delay->fixed + delay->per_work * work);
  return probed;
}

}  // namespace overlap::calibrate
