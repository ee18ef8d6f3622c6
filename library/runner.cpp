#include "overlap/library/runner.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "library/chooser.hpp"
#include "library/located.hpp"
#include "plan/checker.hpp"
#include "runtime/nvtx_range.hpp"

namespace overlap {

class Runner::Prepared {
 public:
  Prepared(const detail::Linked& work, const RunOptions& options)
      : problem_(*work.problem, library::locate(work.host)),
        host_{problem_.buffers(), work.host.addresses} {
    if (problem_.split(1).empty()) {
      static_cast<void>(problem_.launcher());  // which still refuses a job that has no kernel
      return;
    }
    auto [plan, choice] =
        library::choose({*work.problem, problem_, host_, options, work.reorders}, streams_);
    choice_ = std::move(choice);
    executor_.emplace(
        contexts_.emplace(problem_, host_, plan, options.devices, streams_).contexts(), plan);
  }

  /// Memory can be registered or released between runs, and a plan must not map what is not pinned.
  [[nodiscard]] bool still_fits() const {
    return std::ranges::equal(library::locate(host_), problem_.buffers(), {}, &Buffer::memory,
                              &Buffer::memory);
  }
  Seconds run() { return executor_ ? executor_->run().total : Seconds{}; }
  std::vector<Seconds> run_traced() {
    std::vector<Seconds> finishes = executor_ ? executor_->time_tasks() : std::vector<Seconds>{};
    finishes.resize(problem_.tasks());
    return finishes;
  }
  [[nodiscard]] const Choice& choice() const { return choice_; }

 private:
  library::Located problem_;
  Arrays host_;
  runtime::StreamPools streams_;
  Choice choice_;
  std::optional<runtime::Contexts> contexts_;
  std::optional<runtime::Executor> executor_;
};

Runner::Runner(const Problem& problem, Arrays host, RunOptions options)
    : Runner({{std::shared_ptr<void>{}, &problem}, std::move(host)}, std::move(options)) {}

Runner::Runner(detail::Linked linked, RunOptions options)
    : work_(std::move(linked)), options_(std::move(options)) {
  library::require_valid(options_);
  const Problem& problem = *work_.problem;
  if (problem.buffers().empty() || problem.buffers().size() > max_buffers ||
      work_.host.addresses.size() != problem.buffers().size()) {
    throw InputError(
        fmt::format("a problem has from 1 to {} buffers, each with an address", max_buffers));
  }
  // A fault may hide at one count of chunks, so it is looked for at a few.
  if (problem.split(1).empty()) return;
  for (const std::size_t chunks : {1, 2, 7})
    plan::require_safe(problem,
                       strategies::make_plan(Strategy::Streams, problem, {.chunks = chunks}));
}

Runner::Runner(Runner&&) noexcept = default;
Runner& Runner::operator=(Runner&&) noexcept = default;
Runner::~Runner() = default;

Runner::Prepared& Runner::prepared() {
  if (prepared_ && prepared_->still_fits()) return *prepared_;
  if (work_.problem->buffers().size() != work_.host.addresses.size()) {
    throw InputError("the job gained an array after its runner was made");
  }
  RunOptions options = options_;
  options.devices = library::devices_of(options_);
  prepared_.reset();  // frees its device memory first
  prepared_ = std::make_unique<Prepared>(work_, options);
  return *prepared_;
}

Seconds Runner::run() {
  const runtime::NvtxRange range{"overlap::Runner"};
  return prepared().run();
}

std::vector<Seconds> Runner::run_traced() { return prepared().run_traced(); }

const Choice& Runner::choice() { return prepared().choice(); }

}  // namespace overlap
