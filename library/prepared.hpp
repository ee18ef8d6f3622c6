#pragma once

#include <deque>
#include <optional>

#include "library/chooser.hpp"
#include "library/stream_guard.hpp"

namespace overlap::library {

/// A plan, with all that it takes to run it. The first of its GPUs must be current in each call.
class Prepared {
 public:
  /// With room for `at_once` runs to be in flight. `options` names its devices.
  Prepared(const detail::Linked& work, const Arrays& arrays, Locations locations,
           const RunOptions& options, std::size_t at_once);
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  ~Prepared();

  [[nodiscard]] const Locations& locations() const { return locations_; }
  [[nodiscard]] Choice& choice();

  /// Each takes arrays in the kinds of memory that the plan was made for.
  Seconds run(const Arrays& arrays);
  std::vector<Seconds> run_traced(const Arrays& arrays);
  /// Returns an event that marks its end.
  runtime::Event submit(const Arrays& arrays, std::optional<StreamHandle> after);

 private:
  /// What one run in flight has to itself.
  struct Instance {
    // Blocking, so that a launch on the legacy default stream keeps its place in the order.
    runtime::StreamPools streams{cudaStreamDefault};
    std::optional<runtime::Contexts> contexts;
    std::optional<runtime::Executor> executor;
  };

  /// Null if there is no work.
  runtime::Executor* next_for(const Arrays& arrays);
  /// With no work, what the chunks would add to is still to be cleared.
  void clear_accumulated(const Arrays& arrays, StreamHandle stream) const;
  void require_room(const Arrays& arrays) const;

  Locations locations_;
  StreamGuard problem_;
  Choice choice_;
  std::deque<Instance> instances_;
  std::size_t runs_ = 0;
};

}  // namespace overlap::library
