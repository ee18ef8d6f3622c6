#include "overlap/library/runner.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "library/chooser.hpp"
#include "library/located.hpp"
#include "library/stream_guard.hpp"
#include "plan/checker.hpp"
#include "runtime/nvtx_range.hpp"

namespace overlap {
namespace {

detail::Linked link_job(std::shared_ptr<const Job> owner, const detail::JobReference& reference) {
  const Job& job = reference.get();
  return {{std::move(owner), &job}, job.arrays(), false, {detail::JobReference{job}}};
}

void require_sound(const Problem& problem, const Arrays& host) {
  if (problem.buffers().empty() || problem.buffers().size() > max_buffers ||
      host.addresses.size() != problem.buffers().size()) {
    throw InputError(
        fmt::format("a problem has from 1 to {} buffers, each with an address", max_buffers));
  }
  // A fault may hide at one count of chunks, so it is looked for at a few.
  if (problem.split(1).empty()) return;
  for (const std::size_t chunks : {1, 2, 7}) {
    plan::require_safe(problem,
                       strategies::make_plan(Strategy::Streams, problem, {.chunks = chunks}));
  }
}

}  // namespace

/// A plan, with all that it takes to run it. The first of its GPUs is current in each call.
class Runner::Prepared {
 public:
  Prepared(const detail::Linked& work, library::Locations locations, const RunOptions& options)
      : gpus_(options.devices),
        locations_(std::move(locations)),
        problem_(*work.problem, locations_.buffers),
        host_{problem_.buffers(), work.host.addresses} {
    if (problem_.split(1).empty()) {
      static_cast<void>(problem_.launcher());  // which still refuses a job that has no kernel
      return;
    }
    auto [plan, choice] =
        library::choose({*work.problem, problem_, host_, options, work.reorders}, streams_);
    choice_ = std::move(choice);
    executor_.emplace(contexts_.emplace(problem_, host_, plan, gpus_, streams_).contexts(), plan);
  }

  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;

  ~Prepared() {
    try {
      while_freeing_.to(gpus_.front());  // or cudaFree would open the thread's own GPU
    } catch (const std::exception&) {    // NOLINT(bugprone-empty-catch): CUDA is shutting down
    }
  }

  [[nodiscard]] const std::vector<int>& gpus() const { return gpus_; }
  [[nodiscard]] const library::Locations& locations() const { return locations_; }

  Seconds run() {
    const runtime::DeviceGuard current{gpus_.front()};
    return executor_ ? executor_->run().total : Seconds{};
  }

  std::vector<Seconds> run_traced() {
    const runtime::DeviceGuard current{gpus_.front()};
    std::vector<Seconds> finishes = executor_ ? executor_->time_tasks() : std::vector<Seconds>{};
    finishes.resize(problem_.tasks());
    return finishes;
  }

  const Choice& choice() {
    const std::optional<std::string> warning = problem_.warning();
    if (warning && std::ranges::count(choice_.warnings, warning) == 0)
      choice_.warnings.push_back(*warning);
    return choice_;
  }

 private:
  runtime::DeviceGuard while_freeing_;  // first, so that it outlasts the rest
  std::vector<int> gpus_;
  library::Locations locations_;
  library::StreamGuard problem_;
  Arrays host_;
  // Blocking, so that a launch on the legacy default stream keeps its place in the order.
  runtime::StreamPools streams_{cudaStreamDefault};
  Choice choice_;
  std::optional<runtime::Contexts> contexts_;
  std::optional<runtime::Executor> executor_;
};

Runner::Runner(const Job& job, RunOptions options)
    : Runner([reference = detail::JobReference{job}] { return link_job(nullptr, reference); },
             std::move(options)) {}

Runner::Runner(const Job&& job, RunOptions options)
    : Runner([own = std::make_shared<const Job>(
                  job)] { return link_job(own, detail::JobReference{*own}); },
             std::move(options)) {}

Runner::Runner(const Sequence& sequence, RunOptions options)
    : Runner([sequence] { return sequence.link(); }, std::move(options)) {}

Runner::Runner(const Batch& batch, RunOptions options)
    : Runner([batch] { return batch.link(); }, std::move(options)) {}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is released
Runner::Runner(const Problem& problem, Arrays host, RunOptions options)
    : Runner({std::shared_ptr<void>{}, &problem}, host.addresses, std::move(options)) {}

Runner::Runner(const std::shared_ptr<const Problem>& problem,
               const std::vector<std::byte*>& addresses, RunOptions options)
    : Runner([=] { return detail::Linked{problem, {problem->buffers(), addresses}}; },
             std::move(options)) {}

Runner::Runner(Link link, RunOptions options)
    : link_(std::move(link)), options_(std::move(options)) {
  library::require_valid(options_);
  relink();
}

Runner::Runner(Runner&&) noexcept = default;
Runner& Runner::operator=(Runner&&) noexcept = default;
Runner::~Runner() = default;

void Runner::relink() {
  prepared_.reset();
  detail::Linked linked = link_();
  require_sound(*linked.problem, linked.host);
  work_ = std::move(linked);
}

Runner::Prepared& Runner::prepared() {
  if (!link_) throw InputError("the runner has been moved from");
  if (std::ranges::any_of(work_.jobs, &detail::JobReference::has_other_arrays) ||
      work_.problem->buffers().size() != work_.host.addresses.size()) {
    relink();
  }
  RunOptions options = options_;
  options.devices = prepared_ ? prepared_->gpus() : library::devices_of(options_);
  library::follow_caller(options.devices);

  // Memory can be registered or released between runs, and a plan must not map what is not pinned.
  const runtime::DeviceGuard current{options.devices.front()};
  library::Locations locations = library::locate(work_.host);
  if (prepared_ && prepared_->locations().same_as(locations)) return *prepared_;
  library::require_writable(*work_.problem, locations);
  prepared_.reset();  // frees its device memory first
  prepared_ = std::make_unique<Prepared>(work_, std::move(locations), options);
  return *prepared_;
}

Seconds Runner::run() {
  const runtime::NvtxRange range{"overlap::Runner"};
  return prepared().run();
}

std::vector<Seconds> Runner::run_traced() { return prepared().run_traced(); }

const Choice& Runner::choice() { return prepared().choice(); }

void detail::on_device(const RunOptions& options, const std::function<void()>& action) {
  const runtime::DeviceGuard current{library::devices_of(options).front()};
  action();
}

}  // namespace overlap
