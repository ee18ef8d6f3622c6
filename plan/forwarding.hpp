#pragma once

#include <utility>
#include <vector>

#include "overlap/plan/workload.hpp"

namespace overlap::plan {

/// Stands for another workload, but for the kinds of memory that its buffers lie in and for
/// whatever a derived class overrides.
template <class Base>
class ForwardingTo : public Base {
 public:
  ForwardingTo(const Base& other, std::vector<Buffer> buffers)
      : Base(std::move(buffers)), other_(other) {}
  explicit ForwardingTo(const Base& other)
      : ForwardingTo(other, {other.buffers().begin(), other.buffers().end()}) {}

  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override {
    return other_.split(chunks);
  }
  [[nodiscard]] Footprint footprint(const Launch& launch) const override {
    return other_.footprint(launch);
  }
  [[nodiscard]] bool can_pace() const override { return other_.can_pace(); }
  [[nodiscard]] std::size_t tasks() const override { return other_.tasks(); }
  [[nodiscard]] std::size_t task_of(const Piece& piece) const override {
    return other_.task_of(piece);
  }
  [[nodiscard]] bool runs_on_host(std::size_t task) const override {
    return other_.runs_on_host(task);
  }
  [[nodiscard]] bool must_run_once() const override { return other_.must_run_once(); }
  [[nodiscard]] bool must_run_in_order() const override { return other_.must_run_in_order(); }
  [[nodiscard]] bool has_stream_state() const override { return other_.has_stream_state(); }
  [[nodiscard]] Bytes scratch_for(const Piece& piece) const override {
    return other_.scratch_for(piece);
  }

 protected:
  [[nodiscard]] const Base& other() const { return other_; }

 private:
  const Base& other_;
};

/// The same for a problem.
class Forwarding : public ForwardingTo<Problem> {
 public:
  using ForwardingTo::ForwardingTo;

  void fill(const Arrays& arrays) const override { other().fill(arrays); }
  void reference(const Piece& piece, const Arrays& arrays) const override {
    other().reference(piece, arrays);
  }
  [[nodiscard]] double tolerance(BufferId buffer, std::size_t column) const override {
    return other().tolerance(buffer, column);
  }
  [[nodiscard]] MatchRule match_rule(BufferId buffer) const override {
    return other().match_rule(buffer);
  }
  [[nodiscard]] Launcher launcher() const override { return other().launcher(); }
};

}  // namespace overlap::plan
