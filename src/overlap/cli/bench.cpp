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
    declare_device(options, device_);
    options.value("-o,--output", "FILE", "Where to save the results (default bench.json)",
                  [this](const std::string& path) { output_ = path; });
    declare_format(options, format_);
  }

  int run(Console& console) override {
    const std::vector<BenchItem> items = problems_.items(console);
    require_writable(output_);
    const BenchOutcome outcome = bench_gpu(open_gpu(device_, console), items, bench_, console);
    // A run that finished nothing must not replace one that did.
    if (!outcome.record.problems.empty()) {
      write_atomically(output_, to_text(outcome.record));
      print(console.out(), bench_view(outcome.record), format_);
      console.note("wrote " + output_);
    }
    return conclude(outcome, console);
  }

 private:
  ProblemSelection problems_;
  BenchOptions bench_;
  int device_ = 0;
  std::string output_ = "bench.json";
  Format format_ = Format::Table;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<Bench>(); }

}  // namespace overlap::cli
