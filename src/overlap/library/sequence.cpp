#include "overlap/library/sequence.hpp"

#include <algorithm>
#include <cstdint>
#include <map>

#include <fmt/format.h>

#include "overlap/plan/composite.hpp"
#include "overlap/plan/errors.hpp"
#include "overlap/plan/region_map.hpp"

namespace overlap::detail {
namespace {

Range extent_of(const std::byte* start, std::size_t size) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  return {address, address + size};
}

/// A stretch of host memory that the jobs' arrays cover without a break.
struct Stretch {
  std::byte* start;
  Buffer buffer;
  RegionMap<bool> written;
  bool is_input = false;

  [[nodiscard]] Range extent() const { return extent_of(start, buffer.row_bytes); }
};

std::vector<Stretch> stretches_of(const std::vector<const Job*>& jobs) {
  std::vector<Stretch> arrays;
  for (const Job* job : jobs) {
    const Arrays host = job->arrays();
    for (BufferId id = 0; id < host.buffers.size(); ++id) {
      arrays.push_back({host.addresses[id], host.buffers[id]});
    }
  }
  std::ranges::stable_sort(arrays, {}, [](const Stretch& each) { return each.extent().begin; });
  std::vector<Stretch> merged;
  for (Stretch& array : arrays) {
    if (merged.empty() || (array.extent().begin >= merged.back().extent().end &&
                           array.start != merged.back().start)) {
      merged.push_back(std::move(array));
      continue;
    }
    Buffer& whole = merged.back().buffer;
    whole.row_bytes = std::max(whole.row_bytes, array.extent().end - merged.back().extent().begin);
    if (whole.element != array.buffer.element) whole.element = Element::Word;
  }
  return merged;
}

}  // namespace

Linked JobList::link() const {
  if (entries_.size() > (independent_ ? max_jobs : max_tasks) || entries_.empty()) {
    throw InputError(fmt::format("a {} has from 1 to {} jobs", independent_ ? "batch" : "sequence",
                                 independent_ ? max_jobs : max_tasks));
  }
  std::vector<const Job*> jobs;
  for (const Entry& entry : entries_) {
    if (std::ranges::count(jobs, entry.job) == 0) jobs.push_back(entry.job);
  }
  std::vector<Stretch> stretches = stretches_of(jobs);

  std::vector<Composite::Task> tasks;
  for (const auto [job, on_host] : entries_) {
    // It does not own the job.
    Composite::Task task{
        fmt::format("job {}", tasks.size()), {std::shared_ptr<void>{}, job}, {}, on_host};
    if (on_host && !job->compute_)
      throw InputError(task.name + " has no on_cpu() to run on the host");
    const Arrays host = job->arrays();
    for (BufferId id = 0; id < host.buffers.size(); ++id) {
      const auto stretch =
          std::ranges::upper_bound(stretches, host.addresses[id], std::less{}, &Stretch::start) - 1;
      const auto offset = static_cast<std::size_t>(host.addresses[id] - stretch->start);
      if (offset % job->arrays_[id].value_size != 0) {
        throw InputError(fmt::format("{} lies within {}, at no multiple of its values' size",
                                     host.buffers[id].name, stretch->buffer.name));
      }
      task.bindings.push_back({static_cast<BufferId>(stretch - stretches.begin()), offset});
    }
    for (const Piece& whole : job->split(1)) {
      const Footprint footprint = job->footprint({whole});
      const auto bound = [&](const Access& access) {
        const auto [buffer, offset] = task.bindings[access.buffer];
        const Range bytes = access.region.bytes;
        return std::pair{&stretches[buffer],
                         Region{{0, 1}, {offset + bytes.begin, offset + bytes.end}}};
      };
      for (const Access& read : footprint.reads) {
        const auto [stretch, region] = bound(read);
        stretch->is_input |= !stretch->written.gaps(region).empty();
      }
      for (const Access& write : footprint.writes) {
        const auto [stretch, region] = bound(write);
        stretch->written.assign(region, true);
      }
    }
    tasks.push_back(std::move(task));
  }

  const auto is_written = [](const Stretch& each) {
    return !each.written.filled(each.buffer.whole()).empty();
  };
  const auto holds = [](const Stretch& each, std::span<const std::byte> bytes) {
    return !intersect(each.extent(), extent_of(bytes.data(), bytes.size())).empty();
  };
  if (!independent_ && wanted_.empty()) {
    throw InputError("the sequence brings nothing back; name its results with fetch()");
  }
  for (const auto bytes : wanted_) {
    const auto fits = [&](const Stretch& each) { return holds(each, bytes) && is_written(each); };
    if (!bytes.empty() && std::ranges::none_of(stretches, fits)) {
      throw InputError("the sequence fetches an array that none of its jobs writes");
    }
  }

  std::vector<Buffer> buffers;
  std::vector<std::byte*> addresses;
  for (Stretch& each : stretches) {
    const bool wanted =
        is_written(each) && (independent_ || std::ranges::any_of(wanted_, [&](auto bytes) {
                               return holds(each, bytes);
                             }));
    const bool from_host = each.is_input || !each.written.gaps(each.buffer.whole()).empty();
    each.buffer.direction = from_host ? (wanted ? Direction::InOut : Direction::In)
                                      : (wanted ? Direction::Out : Direction::Intermediate);
    buffers.push_back(each.buffer);
    addresses.push_back(each.start);
  }
  const auto composite = std::make_shared<Composite>(std::move(buffers), std::move(tasks));
  if (independent_) composite->require_unordered();
  return {composite, {composite->buffers(), std::move(addresses)}, independent_};
}

}  // namespace overlap::detail
