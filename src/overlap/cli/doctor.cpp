#include <fmt/format.h>

#include "overlap/cli/devices.hpp"
#include "overlap/cli/gpu.hpp"
#include "overlap/cli/recordings.hpp"
#include "overlap/cli/views/health_views.hpp"
#include "overlap/cli/views/views.hpp"
#include "overlap/plan/parallel.hpp"
#include "overlap/records/system.hpp"

namespace overlap::cli {
namespace {

View examine(const ProfileRecord& record) {
  return diagnosis_view(describe(record.origin), diagnose(record.origin.machine, &record.profile));
}

View examine_this_machine(const DeviceChoice& device, Console& console) {
  Machine machine{.platform = inspect_platform({})};
  const auto unmeasured = [&](const std::exception& cause) {
    machine.link.reset();  // it was read at rest
    return diagnosis_view(fmt::format("Nothing was measured: {}.", cause.what()),
                          diagnose(machine, nullptr));
  };
  try {
    machine = device.open(console);
    return examine(calibrate_gpu(machine, console));
  } catch (const NoDevice& cause) {
    return unmeasured(cause);
  } catch (const OutOfMemory& cause) {
    return unmeasured(cause);
  }
}

class Doctor final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("PROFILE", "None calibrates this machine; several are compared as a fleet",
                        sources_);
    device_.declare(options);
    declare_format(options, format_);
  }

  int run(Console& console) override {
    if (sources_.size() > 1) return examine_fleet(console);
    const View view = sources_.empty() ? examine_this_machine(device_, console)
                                       : examine(load_profile(sources_.front()));
    print(console.out(), view, format_);
    return 0;
  }

 private:
  int examine_fleet(Console& console) const {
    std::vector<Node> nodes(sources_.size());
    std::vector<std::string> complaints(sources_.size());
    parallel_for(sources_.size(), [&](std::size_t i) {
      try {
        nodes[i] = Node::of(sources_[i], load_profile(sources_[i]));
      } catch (const InputError& error) {
        complaints[i] = error.what();
      }
    });
    std::erase_if(nodes, [](const Node& node) { return node.source.empty(); });
    std::erase(complaints, "");

    if (!nodes.empty()) print(console.out(), fleet_view(nodes, complaints), format_);
    for (const std::string& complaint : complaints) console.note("left out: " + complaint);
    return complaints.empty() ? 0 : 2;
  }

  std::vector<std::string> sources_;
  DeviceChoice device_;
  Format format_ = Format::Table;
};

}  // namespace

std::unique_ptr<Command> doctor_command() { return std::make_unique<Doctor>(); }

}  // namespace overlap::cli
