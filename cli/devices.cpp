#include "cli/devices.hpp"

#include <numeric>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "cli/gpu.hpp"
#include "machine/rank.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap::cli {
namespace {

/// Each listing has a thread and pins memory.
constexpr std::size_t max_listings = 64;

int parse_device(const std::string& text) { return static_cast<int>(parse_count(text, 0, 1023)); }

std::vector<int> parse_devices(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream words{text};
  std::vector<int> devices;
  for (std::string word; words >> word;) devices.push_back(parse_device(word));
  if (devices.empty() || devices.size() > max_listings) {
    throw InputError(fmt::format("list from 1 to {} GPUs, or write all", max_listings));
  }
  return devices;
}

}  // namespace

void DeviceChoice::declare(Options& options) {
  options.value("--device", "N",
                "The GPU, as CUDA numbers them (default 0; under srun or mpirun, the rank's own)",
                [this](const std::string& text) { listed_ = {parse_device(text)}; });
}

void DeviceChoice::declare_several(Options& options, const std::string& with_several) {
  options.value(
      "--device", "N|A,B|all",
      "The GPU, as CUDA numbers them (default 0; under srun or mpirun, the rank's own). " +
          with_several,
      [this](const std::string& text) {
        all_ = text == "all";
        if (!all_) listed_ = parse_devices(text);
      });
}

std::vector<int> DeviceChoice::resolve(Console& console) const {
  const std::size_t visible = count_gpus();
  const machine::Rank rank = machine::Rank::of_this_process();
  std::vector<int> devices = listed_;
  if (all_ && visible > 0) {
    devices.resize(visible);
    std::iota(devices.begin(), devices.end(), 0);
  } else if (devices.empty()) {
    devices = {rank.device(visible)};
  }

  if (const int last = std::ranges::max(devices); std::cmp_greater_equal(last, visible)) {
    throw InputError(fmt::format("there is no device {}; CUDA sees {}, from 0", last, visible));
  }
  if (devices.size() > 1 && rank.count_on_node > 1) {
    throw InputError(fmt::format(
        "{} ranks on this node would each measure several GPUs, and none would be measured alone. "
        "Start one rank a node, or leave out --device",
        rank.count_on_node));
  }
  if (all_ && visible == 1) console.note("CUDA sees one GPU, so there is none to share its link");
  if (rank.oversubscribed(visible)) {
    console.warn(fmt::format(
        "this node has {} ranks, and rank {} sees {} GPU{}. Ranks that share a GPU disturb each "
        "other's figures; start one rank a GPU",
        rank.count_on_node, rank.index, visible, visible == 1 ? "" : "s"));
  }
  return devices;
}

int DeviceChoice::or_first() const {
  if (all_ || listed_.size() > 1) throw InputError("--link takes one GPU");
  return listed_.empty() ? 0 : listed_.front();
}

machine::Machine DeviceChoice::open(Console& console) const {
  return open_gpu(resolve(console).front(), console);
}

}  // namespace overlap::cli
