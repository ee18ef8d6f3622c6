#include "overlap/cli/gpu.hpp"
#include "overlap/cli/selection.hpp"
#include "overlap/cli/views/views.hpp"

namespace overlap::cli {
namespace {

class Calibrate final : public Command {
 public:
  void declare(Options& options) override {
    declare_device(options, device_);
    options.value("-o,--output", "FILE", "Where to save the profile (default profile.json)",
                  [this](const std::string& path) { output_ = path; });
    declare_format(options, format_);
  }

  int run(Console& console) override {
    require_writable(output_);
    const ProfileRecord record = calibrate_gpu(open_gpu(device_, console), console);
    write_atomically(output_, to_text(record));
    print(console.out(), profile_view(record), format_);
    console.note("wrote " + output_);
    return 0;
  }

 private:
  int device_ = 0;
  std::string output_ = "profile.json";
  Format format_ = Format::Table;
};

}  // namespace

std::unique_ptr<Command> calibrate_command() { return std::make_unique<Calibrate>(); }

}  // namespace overlap::cli
