#include "plan/composite.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"
#include "plan/host_arrays.hpp"
#include "plan/versions.hpp"

namespace overlap::plan {
namespace {

using Task = Composite::Task;

constexpr std::size_t band_rows = std::size_t{1} << 48U;

const Problem& problem_of(const Task& task) { return dynamic_cast<const Problem&>(*task.work); }

Piece own_piece(const Piece& piece) {
  return {{piece.rows.begin % band_rows, piece.rows.end % band_rows}, piece.columns};
}

Launch own_launch(const Task& task, const Launch& launch) {
  Launch own{own_piece(launch.piece), {}, launch.pace};
  for (BufferId id = 0; id < task.bindings.size(); ++id) {
    own.mapped[id] = launch.mapped[task.bindings[id].buffer];
  }
  return own;
}

Arrays own_arrays(const Task& task, const Arrays& arrays) {
  Arrays own{task.work->buffers(), {}};
  for (const auto [buffer, offset] : task.bindings) {
    own.addresses.push_back(arrays.addresses[buffer] + offset);
  }
  return own;
}

}  // namespace

Composite::Composite(std::vector<Buffer> buffers, std::vector<Task> tasks)
    : Problem(std::move(buffers)), tasks_(std::move(tasks)), writers_(this->buffers().size()) {
  if (tasks_.empty() || tasks_.size() > max_tasks || writers_.size() > max_buffers) {
    throw InputError(
        fmt::format("there may be 1 to {} kernels on up to {} buffers, and there are {} on {}",
                    max_tasks, max_buffers, tasks_.size(), writers_.size()));
  }
  if (std::ranges::all_of(tasks_, &Task::on_host)) throw InputError("no step runs on the GPU");
  for (std::size_t index = 0; index < tasks_.size(); ++index) {
    const Task& task = tasks_[index];
    const bool repeats = repeats_an_earlier(index);
    for (BufferId own = 0; own < task.work->buffers().size(); ++own) {
      const Buffer& part = task.work->buffers()[own];
      const auto [id, offset] = task.bindings.at(own);
      const Buffer& whole = this->buffers()[id];
      if (part.rows != whole.rows || offset + part.row_bytes > whole.row_bytes ||
          (whole.rows > 1 && part.row_bytes != whole.row_bytes)) {
        throw InputError(
            fmt::format("{} of {} does not fit in {}", part.name, task.name, whole.name));
      }
      if (part.is_output() && !repeats) writers_[id].push_back({index, own});
    }
  }
  require_fed();
}

Composite Composite::of_jobs(std::vector<Task> jobs) {
  if (jobs.size() > max_jobs) {
    throw InputError(fmt::format("at most {} jobs can share a GPU", max_jobs));
  }
  std::vector<Buffer> buffers;
  for (Task& job : jobs) {
    for (Buffer buffer : job.work->buffers()) {
      buffer.name += " of " + job.name;
      job.bindings.push_back({buffers.size()});
      buffers.push_back(std::move(buffer));
    }
  }
  return {std::move(buffers), std::move(jobs)};
}

bool Composite::repeats_an_earlier(std::size_t task) const {
  return std::ranges::any_of(std::span{tasks_}.first(task), [&](const Task& earlier) {
    return earlier.work == tasks_[task].work && earlier.bindings == tasks_[task].bindings;
  });
}

void Composite::require_fed() const {
  const Versions versions{*this};
  for (const Piece& piece : split(1)) {
    for (const auto& [id, region, traffic] : footprint({piece}).reads) {
      if (versions.before(task_of(piece), id).gaps(region).empty()) continue;
      throw InputError(fmt::format("{} reads {} before anything has written it",
                                   tasks_[task_of(piece)].name, buffers()[id].name));
    }
  }
  for (BufferId id = 0; id < buffers().size(); ++id) {
    const Buffer& buffer = buffers()[id];
    if (buffer.is_output() && !versions.before(tasks(), id).gaps(buffer.whole()).empty()) {
      throw InputError(fmt::format("{} is wanted, and not all of it is written", buffer.name));
    }
  }
}

Arrays Composite::arrays_of(std::size_t task, const Arrays& arrays) const {
  return own_arrays(tasks_[task], arrays);
}

Composite Composite::alone(std::size_t task, std::span<const Buffer> located) const {
  Task only = tasks_[task];
  std::vector<Buffer> own{only.work->buffers().begin(), only.work->buffers().end()};
  for (BufferId id = 0; id < own.size(); ++id) {
    own[id].memory = located[std::exchange(only.bindings[id], {id}).buffer].memory;
  }
  return {std::move(own), {std::move(only)}};
}

void Composite::require_unordered() const {
  std::vector<std::size_t> users(buffers().size());
  for (const Task& task : tasks_) {
    BufferSet used;
    for (const Binding binding : task.bindings) used.set(binding.buffer);
    for (BufferId id = 0; id < users.size(); ++id) users[id] += used[id] ? 1 : 0;
  }
  for (BufferId id = 0; id < users.size(); ++id) {
    if (users[id] > 1 && !writers_[id].empty()) {
      throw InputError(
          fmt::format("one job writes {} and another uses it, so they are not independent",
                      buffers()[id].name));
    }
  }
}

std::size_t Composite::task_of(const Piece& piece) const { return piece.rows.begin / band_rows; }

std::vector<Piece> Composite::split(std::size_t chunks) const {
  std::vector<Piece> pieces;
  for (std::size_t task = 0; task < tasks_.size(); ++task) {
    const std::size_t top = task * band_rows;
    for (const auto [rows, columns] : tasks_[task].work->split(runs_on_host(task) ? 1 : chunks)) {
      pieces.push_back({{top + rows.begin, top + rows.end}, columns});
    }
  }
  return pieces;
}

Footprint Composite::footprint(const Launch& launch) const {
  const Task& task = tasks_[task_of(launch.piece)];
  Footprint footprint = task.work->footprint(own_launch(task, launch));
  for (auto* accesses : {&footprint.reads, &footprint.writes}) {
    for (auto& [buffer, region, traffic] : *accesses) {
      const Binding binding = task.bindings.at(buffer);
      buffer = binding.buffer;
      region.bytes = {binding.offset + region.bytes.begin, binding.offset + region.bytes.end};
      if (task.on_host) traffic = {};
    }
  }
  return footprint;
}

bool Composite::can_pace() const {
  return std::ranges::all_of(
      tasks_, [](const Task& task) { return task.on_host || task.work->can_pace(); });
}

bool Composite::must_run_once() const {
  return std::ranges::any_of(tasks_, [](const Task& task) { return task.work->must_run_once(); });
}

bool Composite::must_run_in_order() const {
  return std::ranges::any_of(tasks_, &Workload::must_run_in_order, &Task::work);
}

bool Composite::has_stream_state() const {
  return std::ranges::any_of(tasks_, &Workload::has_stream_state, &Task::work);
}

Bytes Composite::scratch_for(const Piece& piece) const {
  const Task& task = tasks_[task_of(piece)];
  return task.on_host ? Bytes{} : task.work->scratch_for(own_piece(piece));
}

void Composite::fill(const Arrays& arrays) const {
  // Backwards, so that the first to read a buffer decides what is in it.
  for (std::size_t task = tasks_.size(); task-- > 0;) {
    if (!repeats_an_earlier(task)) problem_of(tasks_[task]).fill(own_arrays(tasks_[task], arrays));
  }
  for (BufferId id = 0; id < buffers().size(); ++id) {
    if (!buffers()[id].is_input()) poison(arrays, id);
  }
}

void Composite::reference(const Piece& piece, const Arrays& arrays) const {
  const Task& task = tasks_[task_of(piece)];
  problem_of(task).reference(own_piece(piece), own_arrays(task, arrays));
}

double Composite::tolerance(BufferId buffer, std::size_t column) const {
  double widest = 0;
  for (const auto [index, own] : writers_[buffer]) {
    const Task& task = tasks_[index];
    const bool whole = task.work->buffers()[own].row_bytes == buffers()[buffer].row_bytes;
    widest = std::max(widest, problem_of(task).tolerance(own, whole ? column : 0));
  }
  return widest;
}

MatchRule Composite::match_rule(BufferId buffer) const {
  MatchRule widest;
  for (const auto [index, own] : writers_[buffer]) {
    MatchRule rule = problem_of(tasks_[index]).match_rule(own);
    rule.relative_tolerance = std::max(rule.relative_tolerance, widest.relative_tolerance);
    if (rule.accepts || !widest.accepts) widest = std::move(rule);
  }
  return widest;
}

Launcher Composite::launcher() const {
  // One each, even for a repeated kernel: a launcher's scratch memory is for one task at a time.
  std::vector<Launcher> launchers;
  launchers.reserve(tasks_.size());
  for (const Task& task : tasks_) {
    launchers.push_back(task.on_host ? Launcher{} : problem_of(task).launcher());
  }
  return [this, launchers = std::move(launchers)](const Launch& launch, const Arrays& arrays,
                                                  StreamHandle stream) {
    const std::size_t index = task_of(launch.piece);
    const Task& task = tasks_[index];
    if (task.on_host) {
      reference(launch.piece, arrays);
    } else {
      launchers[index](own_launch(task, launch), own_arrays(task, arrays), stream);
    }
  };
}

Volume needed_volume(const Workload& workload) {
  const std::span<const Buffer> buffers = workload.buffers();
  std::vector<RegionMap<bool>> seen(buffers.size());  // read or written by the GPU
  std::vector<RegionMap<bool>> results(buffers.size());
  Volume volume;
  for (const Piece& whole : workload.split(1)) {
    const Footprint footprint = workload.footprint({whole});
    const bool on_host = workload.runs_on_host(workload.task_of(whole));
    for (const auto& [id, region, traffic] : footprint.reads) {
      if (on_host || buffers[id].never_crosses()) continue;
      for (const Region gap : seen[id].gaps(region)) volume.in += gap.size();
      seen[id].assign(region, true);
    }
    for (const auto& [id, region, traffic] : footprint.writes) {
      const std::optional<bool> by_gpu = on_host ? std::nullopt : std::optional{true};
      if (!on_host) seen[id].assign(region, true);
      results[id].assign(region, by_gpu);
    }
  }
  for (BufferId id = 0; id < buffers.size(); ++id) {
    if (!buffers[id].is_output() || buffers[id].never_crosses()) continue;
    for (const Region part : results[id].filled(buffers[id].whole())) volume.out += part.size();
  }
  return volume;
}

BufferSet written_buffers(const Workload& workload) {
  BufferSet written;
  for (const Piece& whole : workload.split(1)) {
    for (const Access& write : workload.footprint({whole}).writes) written.set(write.buffer);
  }
  return written;
}

Bytes bytes_apart(const Workload& workload) {
  Bytes total;
  for (const Piece& whole : workload.split(1)) {
    if (workload.runs_on_host(workload.task_of(whole))) continue;
    const Footprint footprint = workload.footprint({whole});
    for (const Access& read : footprint.reads) total += read.region.size();
    for (const Access& write : footprint.writes) total += write.region.size();
  }
  return total;
}

}  // namespace overlap::plan
