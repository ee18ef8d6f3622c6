#include "library/prepared.hpp"

#include <algorithm>

#include "library/contenders.hpp"

namespace overlap::library {

namespace {

/// About what it takes to time a kernel, probe it on mapped memory, and rank the plans.
constexpr Seconds cost_of_model = std::chrono::milliseconds{100};

/// A launch may put a second kernel on the legacy default stream. Whatever follows it on ours waits
/// for that, but nothing follows the last.
void finish(const plan::Plan& plan) {
  if (std::holds_alternative<Launch>(plan.operations.back().action))
    OVERLAP_CUDA(cudaStreamSynchronize(cudaStreamLegacy));
}

}  // namespace

Prepared::Prepared(const detail::Linked& work, const Arrays& arrays, Locations locations,
                   RunOptions options, std::size_t at_once)
    : work_(work),
      options_(std::move(options)),
      locations_(std::move(locations)),
      problem_(*work.problem, locations_.buffers) {
  while (instances_.size() < at_once) instances_.emplace_back(locations_.buffers);
  if (problem_.split(1).empty()) {
    static_cast<void>(problem_.launcher());  // which still refuses a job that has no kernel
    return;
  }
  may_ask_model_ = true;
  const Request request = request_for(arrays);
  if (allows_trials(request)) {
    start_trials(plans_by_size(request));
  } else {
    ask_model(arrays);
  }
}

Request Prepared::request_for(const Arrays& arrays) const {
  return {*work_.problem, problem_,       {problem_.buffers(), arrays.addresses},
          options_,       work_.reorders, instances_.size()};
}

void Prepared::ask_model(const Arrays& arrays) {
  if (!may_ask_model_) return;
  const Choice leader = plans_.empty() ? Choice{} : choice();
  const bool has_run = leader.measured > Seconds{};
  release();  // timing the kernel takes memory of its own
  start_trials(
      choose(request_for(arrays), instances_.front().streams, has_run ? &leader : nullptr));
  may_ask_model_ = false;
  const Choice& first = plans_.front().choice;
  if (has_run && first.strategy == leader.strategy && first.chunks == leader.chunks)
    trials_.add(0, leader.measured);
  allocate(arrays);
}

void Prepared::start_trials(std::vector<Chosen> plans) {
  plans_ = std::move(plans);
  std::vector<Seconds> predicted(plans_.size());
  std::ranges::transform(plans_, predicted.begin(),
                         [](const Chosen& each) { return each.choice.predicted; });
  trials_ = Trials{predicted};
  const plan::Plan& first = plans_.front().plan;
  room_ = {.device_sizes = first.device_sizes, .arena = first.arena, .scratch = first.scratch};
  for (const Chosen& each : plans_)
    std::ranges::transform(room_.device_sizes, each.plan.device_sizes, room_.device_sizes.begin(),
                           std::ranges::max);
}

void Prepared::allocate(const Arrays& arrays) {
  for (auto& [overflows, streams, contexts, executors] : instances_) {
    if (!contexts)
      contexts.emplace(problem_, Arrays{problem_.buffers(), arrays.addresses}, room_,
                       options_.devices, streams);
  }
}

void Prepared::release() noexcept {
  for (auto& [overflows, streams, contexts, executors] : instances_) {
    if (contexts) {
      for (const runtime::Context& context : contexts->contexts()) context.drain();
    }
    executors.clear();
    contexts.reset();
  }
}

Choice Prepared::choice() const {
  if (plans_.empty()) return {};
  Choice choice = plans_[trials_.leader()].choice;
  choice.device_memory = room_.device_memory() * instances_.size();
  choice.measured = trials_.time_of(trials_.leader());
  if (plans_.size() > 1) choice.basis = trials_.are_over() ? Basis::Measured : Basis::Measuring;
  if (const std::optional<std::string> warning = problem_.warning())
    choice.warnings.push_back(*warning);
  return choice;
}

runtime::Executor& Prepared::executor_for(std::size_t plan, const Arrays& arrays) {
  const plan::Plan& chosen = plans_[plan].plan;
  if (trials_.are_over() && room_.device_sizes != chosen.device_sizes) {
    release();  // the losers' memory
    room_.device_sizes = chosen.device_sizes;
  }
  allocate(arrays);
  for (auto& [overflows, streams, contexts, executors] : instances_) {
    if (!executors.contains(plan)) executors.try_emplace(plan, contexts.value().contexts(), chosen);
  }
  Instance& instance = instance_of(runs_++);
  instance.contexts.value().bind(arrays.addresses);
  return instance.executors.at(plan);
}

void Prepared::clear_accumulated(const Arrays& arrays, StreamHandle stream) const {
  for (BufferId id = 0; id < locations_.buffers.size(); ++id) {
    const Buffer& buffer = locations_.buffers[id];
    if (buffer.writes != Writes::Accumulated) continue;
    const std::vector<std::byte> zeros(buffer.row_bytes);
    OVERLAP_CUDA(cudaMemcpyAsync(arrays.addresses[id], zeros.data(), zeros.size(),
                                 cudaMemcpyDefault, stream));
    OVERLAP_CUDA(cudaStreamSynchronize(stream));
  }
}

Seconds Prepared::run(const Arrays& arrays) {
  if (plans_.empty()) {
    clear_accumulated(arrays, nullptr);
    return {};
  }
  // What the model can add is plans that map.
  if (spent_ > cost_of_model && trials_.are_over() &&
      std::ranges::any_of(locations_.buffers, &Buffer::can_be_mapped))
    ask_model(arrays);
  const std::size_t plan = trials_.next();
  const bool is_trial = !trials_.are_over() || may_ask_model_;
  const bool is_first = runs_ == 0;  // which loads the kernel
  runtime::Executor& executor = executor_for(plan, arrays);
  const Seconds time =
      runtime::time_on_host([&] { executor.run(); }, [&] { finish(executor.plan()); }).total;
  if (is_trial && !is_first) {
    trials_.add(plan, time);
    spent_ += time;
  }
  instances_.front().overflows.require_none(arrays);
  return time;
}

std::vector<Seconds> Prepared::run_traced(const Arrays& arrays) {
  std::vector<Seconds> finishes;
  if (plans_.empty()) {
    clear_accumulated(arrays, nullptr);
  } else {
    runtime::Executor& executor = executor_for(trials_.leader(), arrays);
    finishes = executor.time_tasks();
    finish(executor.plan());
  }
  instances_.front().overflows.require_none(arrays);
  finishes.resize(problem_.tasks());
  return finishes;
}

Submitted Prepared::submit(const Arrays& arrays, std::optional<StreamHandle> after) {
  if (plans_.empty()) {
    clear_accumulated(arrays, after.value_or(nullptr));
    return {};
  }
  const Overflows& overflows = instance_of(runs_).overflows;
  runtime::Executor& executor = executor_for(0, arrays);
  runtime::Event start;
  if (after) {
    start = runtime::make_event();
    OVERLAP_CUDA(cudaEventRecord(start.get(), *after));
  }
  Submitted run{runtime::make_event()};
  executor.submit(start, [&](cudaStream_t stream) {
    run.overflow = overflows.enqueue(arrays, stream);
    OVERLAP_CUDA(cudaEventRecord(run.end.get(), stream));
  });
  if (after) OVERLAP_CUDA(cudaStreamWaitEvent(*after, run.end.get()));
  return run;
}

}  // namespace overlap::library
