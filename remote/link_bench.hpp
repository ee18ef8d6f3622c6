#pragma once

#include "bench/options.hpp"
#include "plan/progress.hpp"
#include "remote/open_job.hpp"
#include "remote/served_job.hpp"

// The suite's problems, with their data on one rank and the GPU on another. Both have the items.

namespace overlap::remote {

struct LinkCase : formats::Measurement {
  std::size_t chunks = 1;
  Seconds predicted{};
};

struct LinkProblem : formats::ProblemLabel {
  Volume volume;
  model::Network network;  // as probes found it just before
  Seconds kernel_time{};
  Seconds bus_floor{};
  formats::Measurement in_turn;  // send all, run, and return all
  std::vector<LinkCase> cases;
  std::size_t chosen = 1;  // the count of chunks that a runner would take
};

/// The items must outlive the result.
std::map<std::string, Definition> definitions_of(std::span<const harness::BenchItem> items);

/// Verifies and times one item at each chunk count. Of the options it uses those and the time.
LinkProblem bench_over_link(Client& client, int server, std::span<const harness::BenchItem> items,
                            std::size_t item, const harness::BenchOptions& options,
                            const plan::Progress& progress);

}  // namespace overlap::remote
