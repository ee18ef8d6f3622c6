#include <deque>
#include <set>

#include <fmt/format.h>

#include "analysis/interference.hpp"
#include "calibrate/worker_thread.hpp"
#include "cli/destination.hpp"
#include "cli/devices.hpp"
#include "cli/gpu.hpp"
#include "cli/views/node_view.hpp"
#include "cli/views/views.hpp"

namespace overlap::cli {
namespace {

/// One GPU of several, with the thread that is bound to it.
struct GpuThread {
  CalibratedGpu gpu;
  bool failed = false;
  calibrate::WorkerThread worker;

  /// A faulty GPU must not cost the others their profiles.
  void attempt(const std::function<void()>& step, Console& console) {
    const auto give_up = [&](const std::exception& cause) {
      console.note(fmt::format("device {} failed: {}", gpu.device, cause.what()));
      failed = true;
    };
    try {
      if (!failed) worker.run(step);
    } catch (const CudaError& cause) {
      give_up(cause);
    } catch (const OutOfMemory& cause) {
      give_up(cause);
    }
  }
};

void warn_of_interference(const formats::ProfileRecord& record, Console& console) {
  for (const std::string& warning : analysis::interference_warnings(record)) console.warn(warning);
}

class Calibrate final : public Command {
 public:
  void declare(Options& options) override {
    devices_.declare_several(options, "Several are measured alone, and then all at once");
    output_.declare(options, "FILE", "Where to save the profile (default profile.json)");
    declare_format(options, format_);
  }

  int run(Console& console) override {
    output_.check_file();
    const std::vector<int> devices = devices_.resolve(console);
    if (devices.size() > 1) return calibrate_node(devices, console);

    const machine::Machine machine = open_gpu(devices.front(), console);
    const std::string file = output_.file(machine, console);
    const formats::ProfileRecord record = calibrate_gpu(machine, console);
    console.save(file, formats::to_text(record));
    print(console.out(), profile_view(record), format_);
    warn_of_interference(record, console);
    return 0;
  }

 private:
  int calibrate_node(std::vector<int> listed, Console& console) {
    const std::set<int> distinct{listed.begin(), listed.end()};
    std::vector<CalibratedGpu> gpus = calibrate_each(distinct, console);
    if (gpus.empty()) return 1;
    std::erase_if(listed, [&](int device) {
      return std::ranges::find(gpus, device, &CalibratedGpu::device) == gpus.end();
    });

    std::vector<calibrate::Sharing> listings;
    if (listed.size() > 1) {
      listings = calibrate::measure_sharing(listed, open_copier, console.progress());
      for (CalibratedGpu& gpu : gpus) {
        gpu.record.profile.shared_link = calibrate::shared_link_of(gpu.device, listings);
      }
    }
    for (const CalibratedGpu& gpu : gpus) console.save(gpu.file, formats::to_text(gpu.record));
    print(console.out(), node_view(gpus, listings), format_);
    return gpus.size() == distinct.size() ? 0 : 1;
  }

  /// Saves each profile as it is finished, and returns those that were.
  std::vector<CalibratedGpu> calibrate_each(const std::set<int>& devices, Console& console) {
    if (devices.size() > 1) output_.expect_several_gpus();
    // All are opened first, so that a name that cannot be written is refused before measuring.
    std::deque<GpuThread> threads;
    for (const int device : devices) {
      GpuThread& thread = threads.emplace_back();
      thread.gpu.device = device;
      machine::Machine& machine = thread.gpu.record.origin.machine;
      thread.attempt([&] { machine = open_gpu(device, console); }, console);
      if (!thread.failed) thread.gpu.file = output_.file(machine, console);
    }

    std::vector<CalibratedGpu> finished;
    for (GpuThread& thread : threads) {
      formats::ProfileRecord& record = thread.gpu.record;
      thread.attempt([&] { record = calibrate_gpu(record.origin.machine, console); }, console);
      if (thread.failed) continue;
      // Now, in case a later GPU hangs. A stream cannot be written again, and waits.
      if (!formats::is_stream(thread.gpu.file))
        formats::write_atomically(thread.gpu.file, formats::to_text(record));
      warn_of_interference(record, console);
      finished.push_back(thread.gpu);
    }
    return finished;
  }

  DeviceChoice devices_;
  Destination output_{"profile.json"};
  Format format_ = Format::Table;
};

}  // namespace

std::unique_ptr<Command> calibrate_command() { return std::make_unique<Calibrate>(); }

}  // namespace overlap::cli
