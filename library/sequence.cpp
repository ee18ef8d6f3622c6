#include "overlap/library/sequence.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"
#include "plan/addresses.hpp"
#include "plan/composite.hpp"
#include "plan/region_map.hpp"

namespace overlap::detail {
namespace {

/// A range of host memory that the jobs' arrays cover without a break.
struct HostRange {
  std::byte* start;
  Buffer buffer;
  plan::RegionMap<bool> written;
  bool is_input = false;

  [[nodiscard]] Range extent() const {
    return plan::addresses_of(start, buffer.host_length().count());
  }
  [[nodiscard]] bool is_written() const { return !written.filled(buffer.whole()).empty(); }
  [[nodiscard]] bool has_result_in(std::span<const std::byte> bytes) const {
    return is_written() &&
           !intersect(extent(), plan::addresses_of(bytes.data(), bytes.size())).empty();
  }
  [[nodiscard]] bool starts_on_host() const {
    return is_input || !written.gaps(buffer.whole()).empty();
  }
};

std::vector<HostRange> host_ranges_of(const std::vector<const Job*>& jobs) {
  std::vector<HostRange> arrays;
  for (const Job* job : jobs) {
    const Arrays host = job->arrays();
    for (BufferId id = 0; id < host.buffers.size(); ++id) {
      if (host.buffers[id].writes != Writes::Own)
        throw InputError(host.buffers[id].name +
                         " is shared by all chunks, so its job must run by itself");
      arrays.push_back({host.addresses[id], host.buffers[id]});
    }
  }
  std::ranges::stable_sort(arrays, {}, [](const HostRange& each) { return each.extent().begin; });
  std::vector<HostRange> merged;
  for (HostRange& array : arrays) {
    if (merged.empty() || (array.extent().begin >= merged.back().extent().end &&
                           array.start != merged.back().start)) {
      merged.push_back(std::move(array));
      continue;
    }
    Buffer& whole = merged.back().buffer;
    if (whole.rows == 1 && array.buffer.rows == 1) {
      whole.row_bytes =
          std::max(whole.row_bytes, array.extent().end - merged.back().extent().begin);
      whole.row_pitch = 0;
    } else if (array.start != merged.back().start || whole.whole() != array.buffer.whole() ||
               whole.pitch() != array.buffer.pitch()) {
      throw InputError(fmt::format("{} overlaps {} in memory, and is cut into another shape",
                                   array.buffer.name, whole.name));
    }
    whole.kept &= array.buffer.kept;
    if (whole.element != array.buffer.element) whole.element = Element::Word;
  }
  return merged;
}

plan::Binding binding_of(const std::vector<HostRange>& ranges, std::byte* address) {
  const auto range = std::ranges::upper_bound(ranges, address, std::less{}, &HostRange::start) - 1;
  return {static_cast<BufferId>(range - ranges.begin()),
          static_cast<std::size_t>(address - range->start)};
}

/// Notes what a task writes, and whether it reads what no earlier one has.
void follow(const plan::Composite::Task& task, std::vector<HostRange>& ranges) {
  const auto place_of = [&](const Access& access) {
    const auto [buffer, offset] = task.bindings[access.buffer];
    const Range bytes = access.region.bytes;
    return std::pair{&ranges[buffer],
                     Region{access.region.rows, {offset + bytes.begin, offset + bytes.end}}};
  };
  for (const Piece& whole : task.work->split(1)) {
    const Footprint footprint = task.work->footprint({whole});
    for (const Access& read : footprint.reads) {
      const auto [range, region] = place_of(read);
      range->is_input |= !range->written.gaps(region).empty();
    }
    for (const Access& write : footprint.writes) {
      const auto [range, region] = place_of(write);
      range->written.assign(region, true);
    }
  }
}

void require_results(const std::vector<HostRange>& ranges,
                     std::span<const std::span<const std::byte>> wanted) {
  if (wanted.empty())
    throw InputError("the sequence brings nothing back; name its results with fetch()");
  for (const auto bytes : wanted) {
    const auto has_it = [&](const HostRange& each) { return each.has_result_in(bytes); };
    if (!bytes.empty() && std::ranges::none_of(ranges, has_it)) {
      throw InputError("the sequence fetches an array that none of its jobs writes");
    }
  }
}

}  // namespace

const Job& JobReference::get() const {
  if (alive_.expired()) {
    throw InputError(
        "a job was destroyed while a runner, a sequence or a batch still refers to it");
  }
  return *job_;
}

bool JobReference::has_other_arrays() const {
  return get().revision_ != revision_ || get().arrays_.size() != arrays_;
}

Linked JobList::link() const {
  const std::size_t most = independent_ ? plan::max_jobs : plan::max_tasks;
  if (entries_.empty() || entries_.size() > most) {
    throw InputError(
        fmt::format("a {} has from 1 to {} jobs", independent_ ? "batch" : "sequence", most));
  }
  std::vector<const Job*> jobs;
  std::vector<JobReference> references;
  for (const Entry& entry : entries_) {
    const Job& job = entry.job.get();
    if (std::ranges::count(jobs, &job) > 0) continue;
    jobs.push_back(&job);
    references.emplace_back(job);
  }
  std::vector<HostRange> ranges = host_ranges_of(jobs);

  std::vector<plan::Composite::Task> tasks;
  for (const auto& [reference, on_host] : entries_) {
    const Job* const job = &reference.get();
    const std::shared_ptr<const Workload> unowned{std::shared_ptr<void>{}, job};
    plan::Composite::Task task{fmt::format("job {}", tasks.size()), unowned, {}, on_host};
    if (on_host && !job->compute_) {
      throw InputError(task.name + " has no on_cpu() to run on the host");
    }
    const Arrays host = job->arrays();
    for (BufferId id = 0; id < host.buffers.size(); ++id) {
      const auto [buffer, offset] =
          task.bindings.emplace_back(binding_of(ranges, host.addresses[id]));
      if (offset % job->arrays_[id].value_size != 0) {
        throw InputError(fmt::format("{} lies within {}, at no multiple of its values' size",
                                     host.buffers[id].name, ranges[buffer].buffer.name));
      }
    }
    follow(tasks.emplace_back(std::move(task)), ranges);
  }
  if (!independent_) require_results(ranges, wanted_);

  std::vector<Buffer> buffers;
  std::vector<std::byte*> addresses;
  for (HostRange& each : ranges) {
    // A lone job's update of an array is always a result.
    const bool implied = independent_ || (tasks.size() == 1 && each.starts_on_host());
    const bool wanted =
        (implied && each.is_written()) ||
        std::ranges::any_of(wanted_, [&](auto bytes) { return each.has_result_in(bytes); });
    each.buffer.direction = each.starts_on_host()
                                ? (wanted ? Direction::InOut : Direction::In)
                                : (wanted ? Direction::Out : Direction::Intermediate);
    buffers.push_back(each.buffer);
    addresses.push_back(each.start);
  }
  const auto composite = std::make_shared<plan::Composite>(std::move(buffers), std::move(tasks));
  if (independent_) composite->require_unordered();
  return {
      composite, {composite->buffers(), std::move(addresses)}, independent_, std::move(references)};
}

}  // namespace overlap::detail
