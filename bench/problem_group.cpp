#include "bench/problem_group.hpp"

#include <algorithm>
#include <utility>

#include "bench/sampler.hpp"
#include "runtime/nvtx_range.hpp"

namespace overlap::harness {

ProblemGroup::ProblemGroup(const machine::Machine& machine) {
  std::size_t free = 0;
  std::size_t total = 0;
  OVERLAP_CUDA(cudaMemGetInfo(&free, &total));
  room_ = std::min({room_, Bytes{free} / 4, machine.platform.memory.value_or(room_) / 8});
}

void ProblemGroup::add(std::unique_ptr<Problem>& problem, Bytes size, const BenchItem& item,
                       BenchContext context) {
  const runtime::NvtxRange range{item.label.name()};
  std::unique_ptr<ProblemRun> run = start_problem(*problem, item, std::move(context));
  members_.push_back({std::move(problem), std::move(run)});
  held_ += size;
}

void ProblemGroup::finish(const std::function<void(double share)>& after_pass) {
  constexpr std::size_t passes = Sampler::most_rounds;
  constexpr std::size_t passes_per_check = 6;
  for (std::size_t pass = 0; pass < passes; ++pass) {
    const double share = static_cast<double>(pass + 1) / passes;
    for (std::size_t index = 0; index < members_.size(); ++index) {
      ProblemRun& run = *members_[index].run;
      run.sample_until(share);
      // The plain probes take their turns too, so that they meet the same drift as the cases.
      if ((pass + index) % passes_per_check == 0) run.check_bus();
    }
    after_pass(share);
  }
  for (const Member& member : members_) member.run->trace();
}

void ProblemGroup::empty_into(std::vector<formats::ProblemRecord>& records) {
  for (const Member& member : members_) records.push_back(member.run->record());
  members_.clear();
  held_ = {};
}

}  // namespace overlap::harness
