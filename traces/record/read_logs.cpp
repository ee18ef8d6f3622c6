#include <algorithm>
#include <cstdlib>
#include <limits>
#include <map>
#include <memory>
#include <unordered_map>

#include <cxxabi.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "traces/builder.hpp"
#include "traces/record/process_log.hpp"
#include "traces/record/recording.hpp"
#include "traces/record/sites.hpp"

namespace overlap::traces {
namespace {

namespace fs = std::filesystem;

std::string demangled(const std::string& name) {
  const std::unique_ptr<char, void (*)(void*)> plain{
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free};
  // A short C name such as "f" is also the code of a type.
  return plain && name.starts_with("_Z") ? plain.get() : name;
}

/// As PyTorch's profiler names them.
std::pair<ActivityKind, std::string> describe_transfer(const log::Activity& logged) {
  const char* const host = logged.pageable ? "Pageable" : "Pinned";
  switch (logged.kind) {
    case log::Activity::Kind::H2D:
      return {ActivityKind::H2D, fmt::format("Memcpy HtoD ({} -> Device)", host)};
    case log::Activity::Kind::D2H:
      return {ActivityKind::D2H, fmt::format("Memcpy DtoH (Device -> {})", host)};
    case log::Activity::Kind::Memset: return {ActivityKind::Memset, "Memset (Device)"};
    default: return {ActivityKind::DeviceCopy, "Memcpy DtoD (Device -> Device)"};
  }
}

/// Makes one trace of the logs of a rank.
class LogJoiner {
 public:
  LogJoiner(const std::vector<ProcessLog>& logs, const fs::path& scratch) {
    for (const ProcessLog& each : logs) {
      for (const log::Call& call : each.calls) span(call.start, call.end);
      for (const log::Range& range : each.ranges) span(range.start, range.end);
    }
    for (const ProcessLog& each : logs) {
      process_ = static_cast<std::int64_t>(each.process.id);
      add_host(each, scratch);
      add_activities(each);
      for (const log::Failure& failure : each.failures)
        warnings_.push_back(each.text(failure.message));
    }
  }

  RecordedRank finish() && {
    RecordedRank rank{{}, std::move(builder_).finish(), {}, std::move(warnings_)};
    if (!busy_.empty())
      rank.gpu_uuid =
          std::ranges::max_element(busy_, {}, [](const auto& gpu) { return gpu.second; })->first;
    return rank;
  }

 private:
  void span(log::Time start, log::Time end) {
    first_ = std::min(first_, start);
    last_ = std::max({last_, start, end});
  }

  [[nodiscard]] plan::Interval interval(log::Time start, log::Time end) const {
    const auto since_first = [&](log::Time time) {
      return Seconds{static_cast<double>(static_cast<std::int64_t>(time - first_)) / 1e9};
    };
    return {since_first(start), since_first(std::max(start, end))};
  }

  void add_host(const ProcessLog& logged, const fs::path& scratch) {
    const Sites sites{logged, scratch};
    for (const log::Call& call : logged.calls) {
      const CallKind kind = kind_of_call(logged.text(call.name));
      const std::string& site = sites.of(call);
      builder_.trace().is_python |= call.python_line != 0;
      builder_.add_call({interval(call.start, call.end), builder_.thread(process_, call.thread),
                         builder_.text(logged.text(call.name)),
                         site.empty() ? none : builder_.text(site),
                         call.stream != 0 ? call.stream : none, is_copy(kind) ? 0 : call.handle,
                         Bytes{is_copy(kind) ? 0 : call.bytes}, call.correlation});
    }
    for (const auto& [start, end, thread, name] : logged.ranges)
      builder_.add_range({interval(start, end != 0 ? end : last_),
                          builder_.thread(process_, thread), builder_.text(logged.text(name))});
    for (const auto& [start, end, thread] : logged.pauses) {
      if (start >= first_ && start <= last_)
        builder_.add_pause(
            {interval(start, end), builder_.thread(process_, thread), builder_.text("recorder")});
    }
  }

  void add_activities(const ProcessLog& logged) {
    std::unordered_map<std::uint32_t, const log::Call*> copies;
    for (const log::Call& call : logged.calls) {
      if (call.source != 0) copies[call.correlation] = &call;
    }
    std::unordered_map<std::uint32_t, log::Contents> hashes;
    for (const log::Contents& hash : logged.contents) hashes[hash.correlation] = hash;
    std::unordered_map<log::TextId, Index> kernel_names;
    std::map<std::uint32_t, log::Time> busy;

    for (const log::Activity& each : logged.activities) {
      Activity activity{interval(each.start, each.end)};
      activity.bytes = Bytes{each.bytes};
      activity.is_pageable = each.pageable;
      if (each.kind == log::Activity::Kind::Kernel) {
        const auto [name, is_new] = kernel_names.try_emplace(each.name);
        if (is_new) name->second = builder_.text(demangled(logged.text(each.name)));
        activity.name = name->second;
      } else {
        const auto [kind, name] = describe_transfer(each);
        activity.kind = kind;
        activity.name = builder_.text(name);
      }
      if (const auto call = copies.find(each.correlation);
          call != copies.end() && activity.crosses_bus()) {
        activity.host_address = call->second->source;
        activity.device_address = call->second->handle;
        if (activity.kind == ActivityKind::D2H)
          std::swap(activity.host_address, activity.device_address);
        if (const auto hash = hashes.find(each.correlation); hash != hashes.end())
          activity.contents = number_contents(hash->second, each);
      }
      busy[each.device] += each.end - each.start;
      builder_.add_activity(activity, {process_, each.device, each.stream}, each.correlation);
    }
    for (const log::Device& device : logged.devices) {
      builder_.describe_gpu({device.id, logged.text(device.name), Bytes{device.memory}});
      if (busy.contains(device.id))
        busy_[fmt::format("{:02x}", fmt::join(device.uuid, ""))] += busy[device.id];
    }
  }

  /// The file keeps numbers, since the hash of a small copy would give its bytes away.
  Index number_contents(const log::Contents& hashed, const log::Activity& copy) {
    const bool had_landed =
        copy.kind == log::Activity::Kind::H2D || copy.pageable || hashed.time >= copy.end;
    return had_landed ? contents_.try_emplace(hashed.hash, contents_.size()).first->second : none;
  }

  TraceBuilder builder_{Source::Overlap};
  log::Time first_ = std::numeric_limits<log::Time>::max();
  log::Time last_ = 0;
  std::int64_t process_ = 0;
  std::unordered_map<std::uint64_t, Index> contents_;
  std::map<std::string, log::Time> busy_;  // by UUID
  std::vector<std::string> warnings_;
};

/// Launches that are captured in a graph have no activity either, but those are few, and the
/// graph's own launches follow them.
std::optional<std::string> warn_of_lost_activities(const Trace& trace) {
  Index last_seen = 0;
  for (const Activity& activity : trace.activities) {
    if (activity.call != none) last_seen = std::max(last_seen, activity.call + 1);
  }
  const auto lost = std::count_if(
      trace.calls.begin() + last_seen, trace.calls.end(),
      [](const Call& call) { return call.kind == CallKind::Launch || is_copy(call.kind); });
  if (lost == 0) return std::nullopt;
  return fmt::format(
      "CUPTI gave no GPU times for the last {} launches and copies. Either the program ended "
      "before they did, or it "
      "already uses CUPTI, as torch.profiler does; then record it without that, or give advise "
      "that profiler's file",
      lost);
}

}  // namespace

std::vector<RecordedRank> read_logs(const fs::path& folder) {
  std::map<std::optional<std::size_t>, std::vector<ProcessLog>> by_rank;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
    if (!entry.path().filename().string().starts_with("log-")) continue;
    ProcessLog logged = ProcessLog::read(entry.path());
    if (logged.calls.empty() && logged.failures.empty()) continue;
    const auto rank = logged.process.ranks > 1 ? std::optional{logged.process.rank} : std::nullopt;
    by_rank[rank].push_back(std::move(logged));
  }
  std::vector<RecordedRank> ranks;
  for (auto& [rank, logs] : by_rank) {
    RecordedRank& joined = ranks.emplace_back(LogJoiner{logs, folder}.finish());
    logs = {};
    joined.rank = rank;
    if (std::optional<std::string> warning = warn_of_lost_activities(joined.trace))
      joined.warnings.push_back(*warning);
  }
  return ranks;
}

}  // namespace overlap::traces
