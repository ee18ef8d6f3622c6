#pragma once

#include <deque>
#include <map>
#include <optional>

#include "library/chooser.hpp"
#include "library/overflows.hpp"
#include "library/stream_guard.hpp"
#include "library/trials.hpp"

namespace overlap::library {

/// A run in flight. Both are null if it has no work.
struct Submitted {
  runtime::Event end;
  std::shared_ptr<const std::string> overflow;  // as from `Overflows::enqueue`
};

/// The plans in contention for some work, with all that it takes to run them. The first of its GPUs
/// must be current in each call, and all arrays must lie in the kinds of memory that it was made
/// for.
///
/// Where trials are allowed, it starts with plans that need no model, so that a first run waits for
/// nothing. It asks the model once the runs have taken about as long as that does.
class Prepared {
 public:
  /// With room for `at_once` runs to be in flight. `options` names its devices.
  Prepared(const detail::Linked& work, const Arrays& arrays, Locations locations,
           RunOptions options, std::size_t at_once);
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  ~Prepared() { release(); }

  [[nodiscard]] const Locations& locations() const { return locations_; }
  [[nodiscard]] Choice choice() const;
  /// Unless it has already.
  void ask_model(const Arrays& arrays);

  Seconds run(const Arrays& arrays);
  std::vector<Seconds> run_traced(const Arrays& arrays);
  Submitted submit(const Arrays& arrays, std::optional<StreamHandle> after);

 private:
  /// What one run in flight has to itself.
  struct Instance {
    explicit Instance(std::span<const Buffer> buffers) : overflows(buffers) {}

    Overflows overflows;
    // Blocking, so that a launch on the legacy default stream keeps its place in the order.
    runtime::StreamPools streams{cudaStreamDefault};
    std::optional<runtime::Contexts> contexts;
    std::map<std::size_t, runtime::Executor> executors;  // by plan
  };

  [[nodiscard]] Request request_for(const Arrays& arrays) const;
  void start_trials(std::vector<Chosen> plans);
  void allocate(const Arrays& arrays);
  void release() noexcept;
  [[nodiscard]] Instance& instance_of(std::size_t run) {
    return instances_[run % instances_.size()];
  }
  /// In the instance whose turn it is.
  runtime::Executor& executor_for(std::size_t plan, const Arrays& arrays);
  /// With no work, what the chunks would add to is still to be cleared.
  void clear_accumulated(const Arrays& arrays, StreamHandle stream) const;

  const detail::Linked& work_;
  RunOptions options_;
  Locations locations_;
  StreamGuard problem_;
  std::vector<Chosen> plans_;  // none if there is no work
  Trials trials_;
  plan::Plan room_;  // what each instance has memory for
  std::deque<Instance> instances_;
  bool may_ask_model_ = false;
  std::size_t runs_ = 0;
  Seconds spent_{};
};

}  // namespace overlap::library
