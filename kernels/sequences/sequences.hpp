#pragma once

#include "kernels/suite.hpp"
#include "plan/composite.hpp"

namespace overlap::kernels {

/// One of the suite's kernels at a size, some number of times.
struct KernelRun {
  const SuiteKernel* kernel;
  Dimensions size;
  std::size_t runs = 1;
};

/// Kernels of the suite that follow each other on the same data.
struct SuiteSequence {
  std::string_view name;
  /// The kernel whose form of size, and whose presets, it takes.
  std::string_view sized_as;
  /// Throws `InputError` for a size that does not fit.
  plan::Composite (*make)(const Dimensions& size, const DeviceShape& device);
  /// The separate runs that it replaces.
  std::vector<KernelRun> (*kernel_runs)(const Dimensions& size);
};

std::span<const SuiteSequence> sequences();
/// Ignores letter case. Throws `InputError`, listing the choices.
const SuiteSequence& find_sequence(std::string_view name);

/// The kernels as independent jobs that share a GPU.
plan::Composite mix_of(std::span<const KernelRun> jobs, const DeviceShape& device);

}  // namespace overlap::kernels
