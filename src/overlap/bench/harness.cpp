#include "overlap/bench/harness.hpp"

#include <utility>

#include <fmt/format.h>

#include "overlap/bench/interleave.hpp"
#include "overlap/bench/problem_run.hpp"
#include "overlap/plan/errors.hpp"
#include "overlap/records/system.hpp"
#include "overlap/runtime/nvtx_range.hpp"

namespace overlap {
namespace {

Bytes allocation_of(const Problem& problem) {
  Bytes total;
  for (const Buffer& buffer : problem.buffers()) total += buffer.allocation();
  return total;
}

}  // namespace

BenchOutcome run_bench(Origin origin, std::span<const BenchItem> items, const BenchOptions& options,
                       const Progress& progress) {
  BenchOutcome outcome{{std::move(origin), describe_host()}};
  BenchRecord& record = outcome.record;
  Machine& machine = record.origin.machine;
  const BusWatch bus{machine.shape};
  machine.link = current_link(machine.pci_address);
  StreamPools streams;

  for (std::size_t index = 0; index < items.size() && !record.partial; ++index) {
    const ProblemLabel& label = items[index].label;
    const auto report = [&](std::string_view activity) {
      progress(fmt::format("[{}/{}] {}: {}", index + 1, items.size(), label.name(), activity));
    };
    Bytes needed;
    try {
      const NvtxRange range{label.name()};
      report("preparing");
      const std::unique_ptr<Problem> problem = items[index].make(machine.shape);
      needed = allocation_of(*problem);
      record.problems.push_back(measure_problem(*problem, items[index],
                                                {options, bus, streams, outcome.warnings, report}));
    } catch (const OutOfMemory& error) {
      record.skipped.push_back({label, needed, error.what()});
    } catch (const Interrupted&) {
      record.partial = true;
    } catch (const std::exception& error) {
      // A CUDA fault can leave the context unusable, so the run ends here.
      record.partial = true;
      outcome.cause = std::current_exception();
      outcome.failure = fmt::format("{}: {}", label.name(), error.what());
    }
  }
  return outcome;
}

}  // namespace overlap
