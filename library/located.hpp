#pragma once

#include <utility>
#include <vector>

#include "overlap/plan/workload.hpp"

namespace overlap::library {

/// The buffers, each marked with the kind of memory that CUDA says it lies in at this moment.
/// Throws `InputError` for one that is not in host memory.
std::vector<Buffer> locate(const Arrays& host);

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
  void fill(const Arrays& arrays) const override { problem_.fill(arrays); }
  void reference(const Piece& piece, const Arrays& arrays) const override {
    problem_.reference(piece, arrays);
  }
  [[nodiscard]] double tolerance(BufferId buffer, std::size_t column) const override {
    return problem_.tolerance(buffer, column);
  }
  [[nodiscard]] Launcher launcher() const override { return problem_.launcher(); }

 private:
  const Problem& problem_;
};

}  // namespace overlap::library
