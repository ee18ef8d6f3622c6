#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "overlap/kernels/suite.hpp"
#include "overlap/plan/sketch.hpp"
#include "overlap/records/bench_file.hpp"

namespace overlap {

/// A computation at one size.
struct Instance {
  std::string size;
  double work = 0;  // what its kernel's time grows with
  Volume volume;
  std::function<std::shared_ptr<const Workload>(const DeviceShape&)> make;
};

/// A computation to find a place for.
struct Task {
  std::string name;  // that bench files know it by
  Instance asked;
  /// With about `factor` times the bytes. Throws `InputError` past the sizes that it can take.
  /// Empty if it has only the one size.
  std::function<Instance(double factor)> scaled;
  /// The work of a recorded problem, if that is a run of this computation.
  std::function<std::optional<double>(const ProblemRecord&)> work_of;
  /// The kernel's time at the size asked, for a machine that never ran it.
  std::optional<Seconds> fallback;
};

/// It grows along the dimensions that its presets do. It is quickest to make for the `usual` GPU.
/// Throws `InputError` for a wrong size.
Task suite_task(const SuiteKernel& kernel, const Dimensions& size, const DeviceShape& usual = {});

/// Its work is the bytes that it moves. Shared buffers and halos keep their sizes as it grows.
Task sketched_task(std::string name, const std::vector<SketchedBuffer>& buffers);

/// Its work is the bytes that it moves. The workload must outlive the task.
Task fixed_task(std::string name, const Workload& workload);

/// One buffer each way, less any that is empty. Throws `InputError` if both are.
std::vector<SketchedBuffer> plain_buffers(Volume volume, Memory memory = Memory::Pinned);

}  // namespace overlap
