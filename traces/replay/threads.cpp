// A trace does not show threads waiting for each other. One whose calls never meet another's is
// taken to take turns with the rest, as PyTorch's main thread does with its backward pass, or one
// that joins its workers. The others run freely, from where they start.

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "traces/replay/schedule.hpp"

namespace overlap::traces {
namespace {

std::vector<bool> find_free_threads(const Program& program, std::size_t threads) {
  constexpr double chance = 0.01;
  const std::vector<Call>& calls = program.calls;
  std::vector<bool> meets(calls.size());
  Index latest = 0;  // to end
  for (Index call = 1; call < calls.size(); ++call) {
    if (calls[call].thread == none) continue;
    if (calls[call].start < calls[latest].end) meets[call] = meets[latest] = true;
    if (calls[call].end > calls[latest].end) latest = call;
  }
  std::vector<double> excess(threads);
  for (Index call = 0; call < calls.size(); ++call)
    excess[program.outline.calls[call].thread] += (meets[call] ? 1 : 0) - chance;
  std::vector<bool> is_free;
  is_free.reserve(threads);
  for (const double each : excess) is_free.push_back(each > 0);
  return is_free;
}

}  // namespace

void set_threads(Program& program) {
  const std::vector<Call>& calls = program.calls;
  std::unordered_map<Index, std::size_t> numbers;
  for (Index call = 0; call < calls.size(); ++call)
    program.outline.calls[call].thread =
        numbers.try_emplace(calls[call].thread, numbers.size()).first->second;
  const std::vector<bool> is_free = find_free_threads(program, numbers.size());

  using Ending = std::pair<Seconds, Index>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> unfinished;
  std::vector<bool> has_started(numbers.size());
  Ending latest{{}, 0};  // of those that have returned
  for (Index call = 1; call < calls.size(); ++call) {
    for (; !unfinished.empty() && unfinished.top().first <= calls[call].start; unfinished.pop())
      latest = std::max(latest, unfinished.top());
    model::HostCall& own = program.outline.calls[call];
    const bool is_others = program.outline.calls[latest.second].thread != own.thread;
    if (is_others && (!is_free[own.thread] || !has_started[own.thread]))
      own.follows = latest.second;
    has_started[own.thread] = true;
    unfinished.emplace(calls[call].end, call);
  }
}

}  // namespace overlap::traces
