#include "library/prepared.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace overlap::library {

Prepared::Prepared(const detail::Linked& work, const Arrays& arrays, Locations locations,
                   const RunOptions& options, std::size_t at_once)
    : locations_(std::move(locations)), problem_(*work.problem, locations_.buffers) {
  if (problem_.split(1).empty()) {
    static_cast<void>(problem_.launcher());  // which still refuses a job that has no kernel
    return;
  }
  const Arrays located{problem_.buffers(), arrays.addresses};
  instances_.resize(at_once);
  auto [plan, choice] = choose({*work.problem, problem_, located, options, work.reorders, at_once},
                               instances_.front().streams);
  choice_ = std::move(choice);
  choice_.device_memory = choice_.device_memory * at_once;
  for (auto& [streams, contexts, executor] : instances_)
    executor.emplace(contexts.emplace(problem_, located, plan, options.devices, streams).contexts(),
                     plan);
}

Prepared::~Prepared() {
  for (const Instance& instance : instances_) {
    if (instance.contexts) instance.contexts->contexts().front().drain();
  }
}

Choice& Prepared::choice() {
  const std::optional<std::string> warning = problem_.warning();
  if (warning && std::ranges::count(choice_.warnings, warning) == 0)
    choice_.warnings.push_back(*warning);
  return choice_;
}

runtime::Executor* Prepared::next_for(const Arrays& arrays) {
  if (instances_.empty()) return nullptr;
  Instance& instance = instances_[runs_++ % instances_.size()];
  instance.contexts.value().bind(arrays.addresses);
  return &instance.executor.value();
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

void Prepared::require_room(const Arrays& arrays) const {
  for (BufferId id = 0; id < locations_.buffers.size(); ++id) {
    const Buffer& buffer = locations_.buffers[id];
    if (buffer.writes != Writes::Appended || locations_.buffers[id + 1].memory == Memory::Device)
      continue;
    const std::size_t length = *arrays.row<std::size_t>(id + 1);
    if (const std::size_t room = buffer.capacity / buffer.value_size; length > room) {
      throw InputError(fmt::format("{} has room for {} values, and the chunks yielded {}",
                                   buffer.name, room, length));
    }
  }
}

Seconds Prepared::run(const Arrays& arrays) {
  runtime::Executor* const executor = next_for(arrays);
  if (executor == nullptr) clear_accumulated(arrays, nullptr);
  const Seconds time = executor != nullptr ? executor->run().total : Seconds{};
  require_room(arrays);
  return time;
}

std::vector<Seconds> Prepared::run_traced(const Arrays& arrays) {
  runtime::Executor* const executor = next_for(arrays);
  if (executor == nullptr) clear_accumulated(arrays, nullptr);
  std::vector<Seconds> finishes =
      executor != nullptr ? executor->time_tasks() : std::vector<Seconds>{};
  require_room(arrays);
  finishes.resize(problem_.tasks());
  return finishes;
}

runtime::Event Prepared::submit(const Arrays& arrays, std::optional<StreamHandle> after) {
  runtime::Executor* const executor = next_for(arrays);
  if (executor == nullptr) {
    clear_accumulated(arrays, after.value_or(nullptr));
    return {};
  }
  runtime::Event start;
  if (after) {
    start = runtime::make_event();
    OVERLAP_CUDA(cudaEventRecord(start.get(), *after));
  }
  runtime::Event end = runtime::make_event();
  executor->submit(start, end);
  if (after) OVERLAP_CUDA(cudaStreamWaitEvent(*after, end.get()));
  return end;
}

}  // namespace overlap::library
