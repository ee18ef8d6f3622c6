#include "traces/record/losses.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include <fmt/format.h>

#include "traces/unseen_work.hpp"

namespace overlap::traces {
namespace {

/// Explains launches and copies that have no record, where the log itself names no cause.
std::string cause_of_unseen_work(const ProcessLog& logged) {
  if (!logged.process.has_flushed)
    return "the process was killed or called _exit before CUPTI handed them over";
  if (logged.process.timeless > 0) return "they had not finished when the program ended";
  return "it seems that the program already uses CUPTI, as torch.profiler does. Record it without "
         "that, or give advise that profiler's file";
}

template <class Visit>
void for_each_list(ProcessLog& logged, const Visit& visit) {
  visit(logged.calls);
  visit(logged.activities);
  visit(logged.ranges);
  visit(logged.pauses);
}

}  // namespace

std::vector<std::string> named_losses(const ProcessLog& logged) {
  std::vector<std::string> losses;
  losses.reserve(logged.failures.size());
  for (const log::Failure& failure : logged.failures)
    losses.push_back(logged.text(failure.message));
  if (logged.process.error != 0) {
    losses.push_back(fmt::format(
        "all after the first {} calls is lost, because the log in TMPDIR could not grow: {}. Set "
        "TMPDIR to a folder with more room",
        logged.calls.size(), std::strerror(logged.process.error)));
  }
  if (logged.process.dropped > 0) {
    losses.push_back(
        fmt::format("CUPTI ran out of buffers, and dropped the records of {} kernels and copies",
                    logged.process.dropped));
  }
  if (logged.is_unfinished) {
    losses.emplace_back(
        "a process that the program started was still using the GPU when the recording ended, and "
        "the rest of its work is lost");
  }
  return losses;
}

std::vector<std::string> losses_seen_in(const Trace& trace, std::span<const ProcessLog> logs) {
  std::map<std::int64_t, std::vector<Index>> unseen;  // by process
  for (const Index call : calls_with_no_record(trace))
    unseen[trace.threads[trace.calls[call].thread].process].push_back(call);
  std::map<std::int64_t, Index> last_seen;
  for (const Activity& activity : trace.activities) {
    Index& last = last_seen[trace.process_of(activity)];
    if (activity.call != none) last = std::max(last, activity.call);
  }

  std::vector<std::string> losses;
  for (const ProcessLog& logged : logs) {
    const log::Process& process = logged.process;
    if (!named_losses(logged).empty()) continue;

    // A call in the midst of the run may lack a record because it had nothing to do.
    const auto id = static_cast<std::int64_t>(process.id);
    const auto last =
        std::ranges::count_if(unseen[id], [&](Index call) { return call >= last_seen[id]; });
    if (last > 0) {
      losses.push_back(
          fmt::format("the GPU's times for the last {} launches and copies are lost: {}", last,
                      cause_of_unseen_work(logged)));
    } else if (process.timeless > 0) {
      losses.push_back(
          fmt::format("CUPTI gave no times for {} kernels and copies", process.timeless));
    }
  }
  return losses;
}

std::optional<std::string> cut_to_limit(std::span<ProcessLog> logs, std::size_t most_events) {
  std::size_t events = 0;
  for (ProcessLog& logged : logs) {
    for_each_list(logged, [&](const auto& list) { events += list.size(); });
    most_events -= std::min(most_events / 2, logged.batched_copies.size());
  }
  if (events <= most_events) return std::nullopt;

  std::vector<log::Time> starts;
  for (ProcessLog& logged : logs) {
    for_each_list(logged, [&](const auto& list) {
      for (const auto& event : list) starts.push_back(event.start);
    });
  }
  const auto first_cut = starts.begin() + static_cast<std::ptrdiff_t>(most_events);
  std::ranges::nth_element(starts, first_cut);
  for (ProcessLog& logged : logs) {
    for_each_list(logged, [&](auto& list) {
      std::erase_if(list, [&](const auto& event) { return event.start >= *first_cut; });
    });
  }
  return fmt::format("the run had {} events, and a trace holds only the first {}", events,
                     most_events);
}

}  // namespace overlap::traces
