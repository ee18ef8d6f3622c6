#pragma once

#include <utility>
#include <vector>

#include "overlap/plan/workload.hpp"

namespace overlap::library {

/// What CUDA says of some host arrays at one moment.
struct Locations {
  /// An array is pinned only if one allocation or registration holds all of it. CUDA can neither
  /// copy nor map across two, so any other is staged.
  std::vector<Buffer> buffers;
  std::vector<const void*> mapped;  // where the current device finds the pinned ones
  BufferSet read_only;

  [[nodiscard]] bool same_as(const Locations& other) const {
    return mapped == other.mapped && read_only == other.read_only;
  }
};

/// Throws `InputError` for an array that is not in host memory.
Locations locate(const Arrays& host);

/// Throws `InputError` if the workload writes an array that is registered as read-only.
void require_writable(const Workload& workload, const Locations& locations);

/// Another problem, with its buffers in other kinds of memory.
class Located : public Problem {
 public:
  Located(const Problem& problem, std::vector<Buffer> buffers)
      : Problem(std::move(buffers)), problem_(problem) {}

  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override {
    return problem_.split(chunks);
  }
  [[nodiscard]] Footprint footprint(const Launch& launch) const override {
    return problem_.footprint(launch);
  }
  [[nodiscard]] bool can_pace() const override { return problem_.can_pace(); }
  [[nodiscard]] bool shares_pace() const override { return problem_.shares_pace(); }
  [[nodiscard]] std::size_t tasks() const override { return problem_.tasks(); }
  [[nodiscard]] std::size_t task_of(const Piece& piece) const override {
    return problem_.task_of(piece);
  }
  [[nodiscard]] bool runs_on_host(std::size_t task) const override {
    return problem_.runs_on_host(task);
  }
  [[nodiscard]] bool must_run_once() const override { return problem_.must_run_once(); }
  void fill(const Arrays& arrays) const override { problem_.fill(arrays); }
  void reference(const Piece& piece, const Arrays& arrays) const override {
    problem_.reference(piece, arrays);
  }
  [[nodiscard]] double tolerance(BufferId buffer, std::size_t column) const override {
    return problem_.tolerance(buffer, column);
  }
  [[nodiscard]] MatchRule match_rule(BufferId buffer) const override {
    return problem_.match_rule(buffer);
  }
  [[nodiscard]] Launcher launcher() const override { return problem_.launcher(); }

 private:
  const Problem& problem_;
};

}  // namespace overlap::library
