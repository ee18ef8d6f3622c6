#pragma once

#include "overlap/library/runner.hpp"
#include "runtime/context.hpp"
#include "strategies/strategy.hpp"

namespace overlap::library {

/// What a runner has been asked to run.
struct Request {
  const Problem& declared;
  const Problem& located;  // with its buffers in the kinds of memory that they lie in
  Arrays host;
  RunOptions options;  // with its devices named
  bool reorders;
  std::size_t at_once = 1;  // runs in flight, which share the budget
};

struct Chosen {
  plan::Plan plan;
  Choice choice;
};

/// Throws `InputError` for an option that is out of range.
void require_valid(const RunOptions& options);
/// The options' devices, or the current one. Throws `NoDevice`, or `InputError` for a bad number.
std::vector<int> devices_of(const RunOptions& options);

/// What each entry into the library does first: waits for the caller's earlier work as `cudaMemcpy`
/// would, and forgets an error that the caller has handled.
void follow_caller(std::span<const int> gpus);

/// Times the kernels and asks the model, unless the options leave only one plan. Where trials are
/// allowed, the plans that are predicted close behind follow the pick, and `leader` goes before it.
std::vector<Chosen> choose(const Request& request, runtime::StreamPools& streams,
                           const Choice* leader = nullptr);

}  // namespace overlap::library
