#pragma once

#include "model/bus.hpp"
#include "traces/replay/program.hpp"

namespace overlap::traces {

/// The edits that changes are made of. An `id` is a step's. Program and profile must outlive it.
class Editor {
 public:
  Editor(Program& edited, const model::Profile& profile);

  /// A copy's one step, if it crosses the bus, its size is known, and no change has removed it.
  [[nodiscard]] std::optional<Index> copy_of(Index call) const;
  /// The sync that follows a copy at once, as in PyTorch's `.to()`, and so is part of it.
  [[nodiscard]] std::optional<Index> sync_after(Index call) const;
  [[nodiscard]] bool is_removed(Index call) const {
    return program.calls[call].kind == CallKind::Other;
  }

  /// Gives a copy and its call the profile's times for its size and memory.
  void retime_copy(Index id);
  /// The call returns as soon as it has enqueued its copy.
  void make_async(Index id);
  /// It then waits for nothing.
  void move_to_stream(Index id, std::size_t stream);
  /// With its steps, which stay on their streams and take no time.
  void remove_call(Index index);
  /// With the sync that is part of it.
  void remove_copy(Index call);
  /// The kernels that it waited for are waited for by the thread's next step.
  void remove_sync(Index call);

  /// A pinned copy's time on an idle bus.
  [[nodiscard]] Seconds time_of(const model::Step& copy) const;
  /// The host's time for one more call, with its framework's.
  [[nodiscard]] Seconds call_time(Seconds model::Overheads::* cost) const;
  [[nodiscard]] Seconds overhead(Seconds model::Overheads::* cost) const {
    return profile_.streams.*cost;
  }
  std::size_t new_stream() { return streams_++; }

  Program& program;
  const std::vector<std::vector<Index>> threads;  // the calls of each

 private:
  void close_gap_after(Index id);
  void warm_up_after(Index id);
  void remove_staging(Index id);

  const model::Profile& profile_;
  model::Bus bus_;
  std::size_t streams_ = 0;
  std::vector<Index> next_call_;  // on its thread
  std::vector<Index> next_work_;  // the same, of those with steps
  std::vector<Index> behind_;     // each step, on its stream
};

}  // namespace overlap::traces
