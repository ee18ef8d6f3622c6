#pragma once

#include <memory>
#include <string>
#include <vector>

#include "overlap/plan/workload.hpp"

namespace overlap::plan {

constexpr std::size_t max_tasks = 4096;
constexpr std::size_t max_jobs = 16;

/// Where a task's buffer lies in a composite's. Only flat buffers can be bound in part.
struct Binding {
  BufferId buffer = 0;
  std::size_t offset = 0;

  friend bool operator==(Binding, Binding) = default;
};

/// Several kernels on one set of buffers, as one workload. To keep a piece a rectangle, the tasks'
/// work is stacked: each has a band of rows to itself.
class Composite final : public Problem {
 public:
  struct Task {
    std::string name;
    /// It must be a `Problem` for the composite to be run, and need not be to be predicted.
    std::shared_ptr<const Workload> work;
    std::vector<Binding> bindings;  // one for each of its buffers
    bool on_host = false;           // by its reference
  };

  /// Throws `InputError` if a task reads what nothing has written, or an output is left unwritten.
  Composite(std::vector<Buffer> buffers, std::vector<Task> tasks);
  /// Jobs that share nothing. Each keeps its own buffers, so the bindings are not needed.
  static Composite of_jobs(std::vector<Task> jobs);

  [[nodiscard]] const Task& task(std::size_t index) const { return tasks_[index]; }
  /// A task's own buffers, within arrays of ours.
  [[nodiscard]] Arrays arrays_of(std::size_t task, const Arrays& arrays) const;

  /// A task by itself, with its buffers in the kinds of memory that `located` gives for ours.
  [[nodiscard]] Composite alone(std::size_t task, std::span<const Buffer> located) const;
  /// Throws `InputError`, naming a buffer, unless the tasks may run in any order.
  void require_unordered() const;

  [[nodiscard]] std::size_t tasks() const override { return tasks_.size(); }
  [[nodiscard]] std::size_t task_of(const Piece& piece) const override;
  [[nodiscard]] bool runs_on_host(std::size_t task) const override { return tasks_[task].on_host; }
  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override;
  [[nodiscard]] Footprint footprint(const Launch& launch) const override;
  [[nodiscard]] bool can_pace() const override;
  [[nodiscard]] bool must_run_once() const override;
  [[nodiscard]] bool must_run_in_order() const override;
  [[nodiscard]] bool has_stream_state() const override;
  [[nodiscard]] Bytes scratch_for(const Piece& piece) const override;
  void fill(const Arrays& arrays) const override;
  void reference(const Piece& piece, const Arrays& arrays) const override;
  [[nodiscard]] double tolerance(BufferId buffer, std::size_t column) const override;
  [[nodiscard]] MatchRule match_rule(BufferId buffer) const override;
  [[nodiscard]] Launcher launcher() const override;

 private:
  /// A task, and which of its own buffers it writes.
  struct Writer {
    std::size_t task;
    BufferId own;
  };

  [[nodiscard]] bool repeats_an_earlier(std::size_t task) const;
  void require_fed() const;

  std::vector<Task> tasks_;
  std::vector<std::vector<Writer>> writers_;  // by buffer, without repeats
};

/// The bytes that must cross each way: the parts of inputs that the GPU reads before any task has
/// overwritten them, and the parts of outputs that it writes last.
Volume needed_volume(const Workload& workload);

/// The buffers that any task writes.
BufferSet written_buffers(const Workload& workload);

/// What would cross the bus if each task's buffers were copied for it alone.
Bytes bytes_apart(const Workload& workload);
/// How much less than that a plan's traffic is. Mapped re-reads can leave nothing saved.
inline Bytes bytes_saved(Bytes apart, Volume traffic) {
  return Bytes{apart.count() - std::min(apart, traffic.in + traffic.out).count()};
}

}  // namespace overlap::plan
