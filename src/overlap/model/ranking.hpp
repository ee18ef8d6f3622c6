#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "overlap/model/network.hpp"
#include "overlap/model/profile.hpp"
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
};

struct Question {
  std::vector<Strategy> strategies;
  std::vector<std::size_t> chunk_counts;
  Model model = Model::Timeline;
  Submission submission = Submission::Streams;
  bool paced = true;
  std::optional<Network> network;  // only the timeline model knows of it
};

/// Predicts each strategy at each chunk count, fastest first, from the whole kernel's time alone.
std::vector<Prediction> rank(const Profile& profile, const Workload& workload, Seconds kernel,
                             const Question& question);

/// Keeps the first prediction of each strategy.
std::vector<Prediction> best_of_each(std::span<const Prediction> ranked);

}  // namespace overlap
