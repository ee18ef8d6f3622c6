#pragma once

#include <cstdint>
#include <vector>

#include "overlap/plan/plan.hpp"

namespace overlap {

enum class StepKind : std::uint8_t { CopyIn, CopyOut, Launch };

/// An operation, reduced to what decides its time.
struct Step : Ordering {
  StepKind kind = StepKind::Launch;

  // A copy.
  Bytes bytes;
  std::size_t rows = 1;  // more than one if it is pitched
  Memory memory = Memory::Pinned;

  // A launch.
  Seconds alone{};   // on data that is on the device
  double share = 1;  // of the GPU that it fills
  Seconds extra_enqueue{};
  double rounds = 0;
  bool crowded = false;
  std::size_t round_trips = 1;
  Traffic loads;  // from mapped memory
  Traffic stores;

  Seconds not_before{};  // when its data reaches the host
};

/// A plan as the models see it. It needs no workload, so a bench file can store it.
struct Outline {
  Submission submission = Submission::Streams;
  std::vector<Step> steps;

  /// The bytes that cross each way, with re-reads.
  [[nodiscard]] Volume traffic() const;
};

Outline outline(const Workload& workload, const Plan& plan, const KernelTimes& times,
                Submission submission = Submission::Streams);

/// Times for launches that have not been measured: each takes its share of `whole`.
KernelTimes share_out(const Workload& workload, const Plan& plan, Seconds whole);

}  // namespace overlap
