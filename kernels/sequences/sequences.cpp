#include "kernels/sequences/sequences.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include <fmt/format.h>

#include "kernels/buoydiff/buoydiff.hpp"
#include "kernels/sequences/normalize.hpp"
#include "kernels/spmv/spmv.hpp"
#include "kernels/state/state.hpp"

namespace overlap::kernels {
namespace {

constexpr std::size_t power_steps = 50;

/// A task whose buffers are the composite's of the same positions.
plan::Composite::Task in_place(std::string name, const std::shared_ptr<const Problem>& problem) {
  plan::Composite::Task task{std::move(name), problem};
  for (BufferId id = 0; id < problem->buffers().size(); ++id) task.bindings.push_back({id});
  return task;
}

plan::Composite state_then_buoydiff(const Dimensions& size, const DeviceShape& device) {
  const std::shared_ptr buoydiff = find_kernel("buoydiff").make(size, device);
  const auto state = std::make_shared<State>(seawater::Ocean::of(size[0] * size[1], size[2]), false,
                                             device, State::Cut::ByColumns);
  std::vector<Buffer> buffers{buoydiff->buffers().begin(), buoydiff->buffers().end()};
  const BufferId density = buffers.size();
  buffers.push_back(state->buffers()[State::Density]);
  return {std::move(buffers),
          {{"state", state, {{Buoydiff::Temperature}, {Buoydiff::Salinity}, {density}}},
           in_place("buoydiff", buoydiff)}};
}

plan::Composite power_iteration(const Dimensions& size, const DeviceShape& device) {
  const std::shared_ptr spmv = find_kernel("spmv").make(size, device);
  if (size[0] != size[1]) {
    throw InputError(fmt::format("size {}: the matrix must be square", to_string(size)));
  }
  std::vector<Buffer> buffers{spmv->buffers().begin(), spmv->buffers().end()};
  buffers[Spmv::X].direction = Direction::InOut;
  buffers[Spmv::Y].direction = Direction::Intermediate;

  // No result exceeds 1. Each step adds its roundings, and carries on those of the steps before.
  constexpr double tolerance = power_steps * 64.0 * std::numeric_limits<float>::epsilon();
  const auto normalize = std::make_shared<Normalize>(size[0], tolerance);
  std::vector<plan::Composite::Task> tasks;
  for (std::size_t step = 0; step < power_steps; ++step) {
    tasks.push_back(in_place("spmv", spmv));
    tasks.push_back({"normalize", normalize, {{Spmv::Y}, {Spmv::X}}});
  }
  return {std::move(buffers), std::move(tasks)};
}

constexpr std::array table{
    SuiteSequence{"state-buoydiff", "buoydiff", state_then_buoydiff,
                  [](const Dimensions& size) -> std::vector<KernelRun> {
                    return {{&find_kernel("state"), size}, {&find_kernel("buoydiff"), size}};
                  }},
    SuiteSequence{"power-iteration", "spmv", power_iteration,
                  [](const Dimensions& size) -> std::vector<KernelRun> {
                    return {{&find_kernel("spmv"), size, power_steps}};
                  }},
};

}  // namespace

std::span<const SuiteSequence> sequences() { return table; }

const SuiteSequence& find_sequence(std::string_view name) {
  Names<std::size_t, table.size()> names{"sequence", {}};
  std::ranges::transform(table, names.names.begin(), &SuiteSequence::name);
  return table[names.parse(name)];
}

plan::Composite mix_of(std::span<const KernelRun> jobs, const DeviceShape& device) {
  std::vector<plan::Composite::Task> tasks;
  for (const KernelRun& job : jobs) {
    tasks.push_back({std::string{job.kernel->name}, job.kernel->make(job.size, device)});
  }
  return plan::Composite::of_jobs(std::move(tasks));
}

}  // namespace overlap::kernels
