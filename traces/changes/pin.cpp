#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "traces/changes/changes.hpp"

namespace overlap::traces {
namespace {

constexpr std::uint64_t page = 4096;

struct PageableCopy {
  /// Where the trace has no addresses, copies of one size and direction are taken to share a
  /// buffer.
  std::tuple<std::int64_t, std::uint64_t, ActivityKind> place;
  Range bytes;
  Index activity;
  Seconds saving;
  bool is_between_kernels;
};

struct HostBuffer {
  std::span<const PageableCopy> copies;
  Range bytes;
  Seconds saving{};
  bool is_between_kernels = false;
};

std::vector<PageableCopy> pageable_copies(const Trace& trace, const Window& window,
                                          const model::Profile& profile,
                                          const std::vector<bool>& removed) {
  std::vector<PageableCopy> copies;
  std::vector<Seconds> stream_ends(trace.streams.size(), window.start);
  bool follows_kernel = false;
  std::size_t before_last_kernel = 0;
  for (Index index = 0; index < trace.activities.size(); ++index) {
    const Activity& copy = trace.activities[index];
    const Seconds free = std::exchange(stream_ends[copy.stream], copy.end);
    if (!is_enqueued_in(window, trace, copy)) continue;
    if (copy.kind == ActivityKind::Kernel) {
      follows_kernel = true;
      before_last_kernel = copies.size();
    }
    if (!copy.is_pageable || !copy.bytes || copy.call == none ||
        (!removed.empty() && removed[index]))
      continue;
    const Call& call = trace.calls[copy.call];
    const model::LinearFit& pinned =
        profile.paths[copy.kind == ActivityKind::H2D ? model::Path::H2D : model::Path::D2H].fit;
    const Seconds took = std::max(call.end, copy.end) - std::max(call.start, free);
    const bool has_address = copy.host_address != 0;
    copies.push_back({{trace.process_of(copy), has_address ? 0 : copy.bytes.count(),
                       has_address ? ActivityKind::H2D : copy.kind},
                      {copy.host_address, copy.host_address + copy.bytes.count()},
                      index,
                      took - pinned.latency - copy.bytes / pinned.rate,
                      follows_kernel});
  }
  for (PageableCopy& copy : std::span{copies}.subspan(before_last_kernel))
    copy.is_between_kernels = false;
  std::ranges::stable_sort(
      copies, {}, [](const PageableCopy& copy) { return std::pair{copy.place, copy.bytes.begin}; });
  return copies;
}

std::vector<HostBuffer> buffers_of(const std::vector<PageableCopy>& copies) {
  std::vector<HostBuffer> buffers;
  for (const PageableCopy& copy : copies) {
    const bool goes_on = !buffers.empty() && buffers.back().copies.front().place == copy.place &&
                         copy.bytes.begin < buffers.back().bytes.end + page / 4;
    if (!goes_on) buffers.push_back({{&copy, 0}, copy.bytes});
    HostBuffer& buffer = buffers.back();
    buffer = {{buffer.copies.data(), buffer.copies.size() + 1},
              hull(buffer.bytes, copy.bytes),
              buffer.saving + copy.saving,
              buffer.is_between_kernels || copy.is_between_kernels};
  }
  return buffers;
}

}  // namespace

Pinning find_pinning(const Trace& trace, const Window& window, const model::Profile& profile,
                     PinningRule rule, const std::vector<bool>& removed) {
  const std::vector<PageableCopy> copies = pageable_copies(trace, window, profile, removed);
  std::vector<HostBuffer> buffers = buffers_of(copies);
  // A framework can only allocate pinned memory, which is slower than registering what is there.
  const Rate rate = trace.is_python ? profile.pinning : profile.registering;
  const auto cost = [&](const HostBuffer& buffer) {
    return Bytes{round_up(buffer.bytes.size(), page)} / rate;
  };
  const bool has_loop = std::ranges::any_of(buffers, &HostBuffer::is_between_kernels);
  const auto is_left = [&](const HostBuffer& buffer) {
    const bool is_needed =
        rule.serves_others && (buffer.is_between_kernels || !has_loop || !rule.counts_cost);
    return !is_needed && buffer.saving <= (rule.counts_cost ? cost(buffer) : Seconds{});
  };
  if (!std::ranges::all_of(buffers, is_left)) std::erase_if(buffers, is_left);

  Pinning pinning{std::vector<bool>(trace.activities.size()), buffers.size()};
  for (const HostBuffer& buffer : buffers) {
    pinning.cost += cost(buffer);
    for (const PageableCopy& copy : buffer.copies) pinning.marked[copy.activity] = true;
  }
  // However little is pinned, the first call takes about as long as this would.
  if (!buffers.empty()) pinning.cost = std::max(pinning.cost, 2_MiB / rate);
  return pinning;
}

Effect pin(Editor& editor, const std::vector<bool>& marked) {
  Program& program = editor.program;
  Effect effect;
  for (Index call = 0; call < program.calls.size(); ++call) {
    const std::optional<Index> copy = editor.copy_of(call);
    if (!copy || !marked[program.sources[*copy]]) continue;
    program.outline.steps[*copy].memory = Memory::Pinned;
    editor.retime_copy(*copy);
    ++effect.count;
    effect.add_site(program.calls[call]);
  }
  return effect;
}

}  // namespace overlap::traces
