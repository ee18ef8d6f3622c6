#include <algorithm>

#include "overlap/bench/harness.hpp"
#include "overlap/library/located.hpp"
#include "overlap/library/profile_cache.hpp"
#include "overlap/library/runner.hpp"
#include "overlap/model/timeline.hpp"
#include "overlap/records/quantity.hpp"
#include "overlap/runtime/device.hpp"

namespace overlap {

std::vector<SweptCase> bench(const Problem& problem, const std::string& name,
                             const std::filesystem::path& file) {
  if (!file.empty()) require_writable(file);
  const Machine machine = current_device();
  // A job's copies lie in the same kinds of memory as its own arrays.
  const auto* job = dynamic_cast<const Job*>(&problem);
  const std::vector<Buffer> buffers =
      job != nullptr ? locate(job->arrays())
                     : std::vector<Buffer>{problem.buffers().begin(), problem.buffers().end()};
  const Volume volume = Volume::of(buffers);
  const BenchItem item{
      {name, "own", format_bytes(volume.in + volume.out)},
      [&](const DeviceShape&) { return std::make_unique<Located>(problem, buffers); }};

  const Profile& profile = machine_profile().profile;
  const BenchOutcome outcome = run_bench(Origin::now(machine, "overlap::bench"), {&item, 1}, {});
  if (outcome.cause) std::rethrow_exception(outcome.cause);
  if (!outcome.record.skipped.empty()) throw OutOfMemory(outcome.record.skipped[0].reason);
  if (!file.empty()) write_atomically(file, to_text(outcome.record));

  std::vector<SweptCase> cases;
  for (const CaseRecord& each : outcome.record.problems.at(0).cases) {
    cases.push_back({each.strategy, each.chunks, each.spread().median,
                     simulate(profile, each.outline).total, each.fault});
  }
  std::ranges::stable_sort(cases, {}, &SweptCase::measured);
  return cases;
}

}  // namespace overlap
