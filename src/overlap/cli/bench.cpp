#include "overlap/cli/destination.hpp"
#include "overlap/cli/devices.hpp"
#include "overlap/cli/gpu.hpp"
#include "overlap/cli/selection.hpp"
#include "overlap/cli/views/views.hpp"

namespace overlap::cli {
namespace {

class Bench final : public Command {
 public:
  void declare(Options& options) override {
    problems_.declare(options);
    declare_cases(options, bench_);
    options.flag("--baselines", "Also time cuBLAS, cuBLASXt, cuSPARSE and a device copy",
                 [this] { bench_.baselines = true; });
    device_.declare(options);
    output_.declare(options, "FILE", "Where to save the results (default bench.json)");
    declare_format(options, format_);
  }

  int run(Console& console) override {
    const std::vector<BenchItem> items = problems_.items(console);
    output_.check_file();
    const Machine machine = device_.open(console);
    const std::string file = output_.file(machine, console);
    const BenchOutcome outcome = bench_gpu(machine, items, bench_, console);
    // A run that finished nothing must not replace one that did.
    if (!outcome.record.problems.empty()) {
      write_atomically(file, to_text(outcome.record));
      print(console.out(), bench_view(outcome.record), format_);
      console.note("wrote " + file);
    }
    return conclude(outcome, console);
  }

 private:
  ProblemSelection problems_;
  BenchOptions bench_;
  DeviceChoice device_;
  Destination output_{"bench.json"};
  Format format_ = Format::Table;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<Bench>(); }

}  // namespace overlap::cli
