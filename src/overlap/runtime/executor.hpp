#pragma once

#include <vector>

#include "overlap/runtime/resources.hpp"
#include "overlap/runtime/sequence.hpp"
#include "overlap/runtime/workspace.hpp"

namespace overlap {

/// What it takes to run any plan of one workload. It owns nothing.
struct Stage {
  const Launcher& launcher;
  const Residence& memory;
  StreamPool& streams;
};

/// Runs one plan on the GPU, as often as asked. Events and the graph are made once, here.
class Executor {
 public:
  Executor(Stage stage, Plan plan, Submission submission = Submission::Streams);

  RunTime run();
  /// Runs call by call, with a timing event on each side of every operation. Those cost the host
  /// and the device a few microseconds each, so a trace is never one of the timed samples.
  std::vector<Interval> trace();

  [[nodiscard]] const Plan& plan() const { return plan_; }

 private:
  class Queue;
  class TracingQueue;

  [[nodiscard]] GraphExec capture();

  Stage stage_;
  Plan plan_;
  Wiring wiring_;
  std::vector<Event> events_;  // by operation; null where none waits
  GraphExec graph_;
};

}  // namespace overlap
