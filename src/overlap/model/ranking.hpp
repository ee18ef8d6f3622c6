#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "overlap/model/arrangement.hpp"
#include "overlap/model/network.hpp"
#include "overlap/model/profile.hpp"
#include "overlap/plan/composite.hpp"
#include "overlap/strategies/strategy.hpp"

namespace overlap {

enum class Model : std::uint8_t { Timeline, Classic };
inline constexpr Names<Model, 2> model_names{"model", {"timeline", "classic"}};

/// What a plan spends most of its time on.
enum class Limit : std::uint8_t {
  Inbound,
  Outbound,
  BothWays,
  Kernel,
  Host,
  Sequence,
  Registering,
  Network
};
inline constexpr Names<Limit, 8> limit_names{
    "limit",
    {"the bus, inbound", "the bus, outbound", "the bus, both ways at once", "the kernel",
     "the host's enqueue calls", "stages that wait for each other", "registering the memory",
     "the network"}};

struct Prediction {
  Strategy strategy = Strategy::Explicit;
  std::size_t chunks = 1;
  Seconds time{};
  Seconds low{};  // nine in ten measurements should fall between these
  Seconds high{};
  Limit limit = Limit::Sequence;
  Rate pace;  // that its kernel must keep to, if any
  Volume traffic;
  std::vector<Seconds> finishes;  // of each task
  PlanOptions options;            // that make its plan
};

struct Question {
  std::vector<Strategy> strategies;
  std::vector<std::size_t> chunk_counts;
  Model model = Model::Timeline;
  Submission submission = Submission::Streams;
  bool paced = true;
  std::optional<Network> network;  // only the timeline model knows of it
  Bytes budget;
  bool reorders = false;       // the tasks are independent jobs
  std::vector<double> shares;  // by default, the model chooses them
};

/// Predicts each strategy at each chunk count, fastest first, from each whole task's time alone.
std::vector<Prediction> rank(const Gpus& gpus, const Workload& workload, const TaskTimes& times,
                             const Question& question);

/// The time of each task if it were run by itself, by its own best plan. `located` is the
/// composite's buffers, in the kinds of memory that they lie in.
std::vector<Seconds> times_apart(const Gpus& gpus, const Composite& composite,
                                 std::span<const Buffer> located, const TaskTimes& times,
                                 Question question);

/// Keeps the first prediction of each strategy.
std::vector<Prediction> best_of_each(std::span<const Prediction> ranked);

}  // namespace overlap
