#include "bench/harness.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "bench/problem_group.hpp"
#include "machine/system.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap::harness {
namespace {

Bytes allocation_of(const Problem& problem) {
  Bytes total;
  for (const Buffer& buffer : problem.buffers()) total += buffer.allocation();
  return total;
}

class Harness {
 public:
  Harness(BenchOutcome& outcome, std::span<const BenchItem> items, const BenchOptions& options,
          const plan::Progress& progress, const Backend& backend)
      : outcome_(outcome),
        machine_(outcome.record.origin.machine),
        items_(items),
        options_(options),
        progress_(progress),
        backend_(backend),
        bus_(machine_.shape),
        streams_(options.blocking_streams ? cudaStreamDefault : cudaStreamNonBlocking),
        group_(machine_) {
    machine::read_links(machine_);
  }

  void run() {
    try {
      for (std::size_t index = 0; index < items_.size(); ++index) {
        add_or_skip(index);
        prepared_ = index + 1;
        give_turn(0);
      }
      finish_group();
    } catch (const plan::Interrupted&) {
      outcome_.record.partial = true;
    } catch (const std::exception& error) {
      // A CUDA fault can leave the context unusable, so the run ends here.
      outcome_.record.partial = true;
      outcome_.cause = std::current_exception();
      outcome_.failure = fmt::format("{}: {}", items_[current_].label.name(), error.what());
    }
    group_.empty_into(outcome_.record.problems);
  }

 private:
  void add_or_skip(std::size_t index) {
    const BenchItem& item = items_[index];
    Bytes needed;
    try {
      report(index, "preparing");
      std::unique_ptr<Problem> problem = item.make(machine_.shape);
      needed = allocation_of(*problem);
      add(index, problem, needed);
    } catch (const OutOfMemory& error) {
      outcome_.record.skipped.push_back({item.label, needed, error.what()});
    } catch (const NoDevice& error) {
      outcome_.record.skipped.push_back({item.label, {}, error.what()});
    }
  }

  void add(std::size_t index, std::unique_ptr<Problem>& problem, Bytes size) {
    const BenchContext context{options_,
                               backend_,
                               bus_,
                               streams_,
                               outcome_.warnings,
                               [this, index](std::string_view activity) { report(index, activity); }};
    if (!group_.empty() && group_.has_room_for(size)) {
      try {
        group_.add(problem, size, items_[index], context);
        return;
      } catch (const OutOfMemory&) {  // NOLINT(*-empty-catch): it may still fit alone
      }
    }
    finish_group();
    report(index, "preparing");
    group_.add(problem, size, items_[index], context);
  }

  void finish_group() {
    finishing_ = true;
    group_.finish([this](double share) { give_turn(share); });
    finishing_ = false;
    finished_ = prepared_;
    group_.empty_into(outcome_.record.problems);
  }

  void give_turn(double share_of_group) const {
    // About so much of a problem's samples is taken as it is prepared.
    constexpr double early = 0.25;
    const double done = std::lerp(static_cast<double>(finished_), static_cast<double>(prepared_),
                                  std::lerp(early, 1.0, share_of_group));
    options_.between_turns(done / static_cast<double>(items_.size()));
  }

  void report(std::size_t index, std::string_view activity) {
    current_ = index;
    // A group changes problems many times a second, which would flood a log.
    const std::string subject =
        finishing_ ? "each problem so far, in turns" : items_[index].label.name();
    if (!finishing_) reached_ = index + 1;
    progress_(fmt::format("[{}/{}] {}: {}", reached_, items_.size(), subject, activity));
  }

  BenchOutcome& outcome_;
  machine::Machine& machine_;
  std::span<const BenchItem> items_;
  const BenchOptions& options_;
  const plan::Progress& progress_;
  const Backend& backend_;
  calibrate::BusCheck bus_;
  runtime::StreamPools streams_;
  ProblemGroup group_;
  bool finishing_ = false;
  std::size_t reached_ = 0;
  std::size_t prepared_ = 0;
  std::size_t finished_ = 0;
  std::size_t current_ = 0;
};

}  // namespace

BenchOutcome run_bench(formats::Origin origin, std::span<const BenchItem> items,
                       const BenchOptions& options, const plan::Progress& progress,
                       const Backend& backend) {
  BenchOutcome outcome{{std::move(origin), backend.host_context}};
  Harness{outcome, items, options, progress, backend}.run();
  return outcome;
}

}  // namespace overlap::harness
