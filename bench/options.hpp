#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "formats/bench_file.hpp"

namespace overlap::harness {

enum class Tracing : std::uint8_t { None, Best, All };
inline constexpr Names<Tracing, 3> tracing_names{"choice of traces", {"none", "best", "all"}};

struct BenchOptions {
  std::vector<Strategy> strategies = strategies::all_strategies();
  std::vector<std::size_t> chunk_counts{1, 2, 4, 8, 16, 32, 64};
  std::size_t streams = strategies::PlanOptions{}.streams;
  plan::Submission submission = plan::Submission::Streams;
  Tracing tracing = Tracing::Best;
  bool baselines = false;
  bool paced = true;
  /// Whether the streams synchronise with the legacy default stream, which a user's launch may use.
  bool blocking_streams = false;
  /// About how long to sample each problem. There are always from 9 to 41 samples of a case.
  Seconds time_per_problem{2.5};
  Bytes budget;  // see `PlanOptions`
  /// The GPUs to split each problem over, with a profile each for the model to choose the shares
  /// by.
  std::vector<int> gpus;
  std::vector<model::Profile> profiles;
  std::vector<double> shares;  // in place of the model's
  /// Other work that is to meet the same bus. It is told what share of the samples has been taken.
  std::function<void(double share)> between_turns = [](double /*share*/) {};
};

/// A problem that is made only when its turn comes.
struct BenchItem {
  formats::ProblemLabel label;
  std::function<std::unique_ptr<Problem>(const DeviceShape&)> make;
  std::vector<formats::Part> parts;
  /// Its tasks are independent jobs, to be run in every order, or in 24 if there are more.
  bool reorders = false;
};

}  // namespace overlap::harness
