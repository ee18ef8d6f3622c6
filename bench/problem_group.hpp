#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "bench/problem_run.hpp"

namespace overlap::harness {

/// Problems that are in memory together and take their samples in turns. A shared host's bus and
/// clock wander within seconds, and this way each problem's median spans all of that drift.
class ProblemGroup {
 public:
  /// It leaves most of the host's and the current device's memory to others.
  explicit ProblemGroup(const machine::Machine& machine);

  [[nodiscard]] bool empty() const { return members_.empty(); }
  [[nodiscard]] bool has_room_for(Bytes size) const { return held_ + size <= room_; }
  /// Takes the problem, unless this throws.
  void add(std::unique_ptr<Problem>& problem, Bytes size, const BenchItem& item,
           BenchContext context);
  /// Takes the rest of the samples, and the traces. `after_pass` is told how far it has come.
  void finish(const std::function<void(double share)>& after_pass);
  /// Gives up what has been measured, finished or not, and frees the memory.
  void empty_into(std::vector<formats::ProblemRecord>& records);

 private:
  struct Member {
    std::unique_ptr<Problem> problem;
    std::unique_ptr<ProblemRun> run;
  };

  Bytes room_ = 8192_MiB;
  Bytes held_;
  std::vector<Member> members_;
};

}  // namespace overlap::harness
