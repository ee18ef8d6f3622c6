#include "overlap/cli/gpu.hpp"

#include <utility>

#include <fmt/format.h>

#include "overlap/calibrate/calibrate.hpp"
#include "overlap/cluster/gpu_copier.hpp"
#include "overlap/runtime/device.hpp"

namespace overlap::cli {

std::size_t count_gpus() { return static_cast<std::size_t>(count_devices()); }

Machine open_gpu(int index, Console& console) {
  Machine machine = open_device(index);
  console.note(fmt::format("device {}, {}; NUMA: {}", index, machine.gpu, machine.numa_binding));
  return machine;
}

ProfileRecord calibrate_gpu(Machine machine, Console& console) {
  Profile profile = calibrate(machine, console.progress()).profile;
  return {Origin::now(std::move(machine), console.command()), std::move(profile)};
}

std::unique_ptr<Copier> open_copier(int index) { return make_gpu_copier(index); }

BenchOutcome bench_gpu(const Machine& machine, std::span<const BenchItem> items,
                       const BenchOptions& options, Console& console) {
  return run_bench(Origin::now(machine, console.command()), items, options, console.progress());
}

CalibratedBench calibrate_and_bench_gpu(const Machine& machine, std::span<const BenchItem> items,
                                        const BenchOptions& options, Console& console) {
  console.progress()("calibrating: setting up");
  Origin origin = Origin::now(machine, console.command());
  Calibrator calibrator{origin.machine};
  BenchOptions in_turns = options;
  in_turns.between_turns = [&](double share) { calibrator.sample_until(share); };
  BenchOutcome bench = bench_gpu(machine, items, in_turns, console);
  try {
    calibrator.top_up();
  } catch (const CudaError& fault) {
    bench.warnings.push_back(
        fmt::format("the profile rests on too few samples, so calibrate again: {}", fault.what()));
  }
  return {{std::move(origin), calibrator.fit().profile}, std::move(bench)};
}

}  // namespace overlap::cli
