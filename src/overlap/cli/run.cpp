#include <ctime>
#include <filesystem>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "overlap/cli/destination.hpp"
#include "overlap/cli/devices.hpp"
#include "overlap/cli/gpu.hpp"
#include "overlap/cli/recordings.hpp"
#include "overlap/cli/report.hpp"
#include "overlap/cli/selection.hpp"
#include "overlap/cli/views/views.hpp"
#include "overlap/plots/report.hpp"
#include "overlap/records/system.hpp"

namespace overlap::cli {
namespace {

namespace fs = std::filesystem;

std::string dated_folder() {
  return fmt::format("overlap-runs/{:%Y-%m-%d-%H%M%S}", fmt::gmtime(std::time(nullptr)));
}

/// Makes the folder for a run, and refuses one that holds an earlier run.
fs::path claim_folder(Destination& destination, const Machine& machine, Console& console) {
  fs::path folder = destination.folder(machine, console);
  const bool asked = destination.given();
  const std::string stamp = folder.filename();
  std::error_code error;
  for (int attempt = 2; !fs::create_directories(folder, error) && !error && !asked; ++attempt) {
    folder.replace_filename(fmt::format("{}-{}", stamp, attempt));
  }
  if (error) throw InputError(fmt::format("cannot make {}: {}", folder.string(), error.message()));
  for (const char* name : {"profile.json", "bench.json", "report.html"}) {
    if (fs::exists(folder / name)) {
      throw InputError(fmt::format("{} holds {} from an earlier run; name another folder",
                                   folder.string(), name));
    }
  }
  require_writable(folder / "profile.json");
  return folder;
}

class Run final : public Command {
 public:
  void declare(Options& options) override {
    folder_.declare(options, "DIR", "A new folder for the files (default overlap-runs/<time>)");
    problems_.declare(options);
    declare_cases(options, bench_);
    options.flag("--baselines", "Also time cuBLAS, cuBLASXt, cuSPARSE and a device copy",
                 [this] { bench_.baselines = true; });
    device_.declare(options);
    declare_format(options, format_);
  }

  int run(Console& console) override {
    const std::vector<BenchItem> items = problems_.items(console);
    folder_.check_ranks();
    Machine machine;
    try {
      machine = device_.open(console);
    } catch (const NoDevice& absent) {
      console.note(fmt::format("nothing can be measured here: {}", absent.what()));
      return show_recording(console);
    }

    const fs::path folder = claim_folder(folder_, machine, console);
    const auto [calibrated, outcome] = calibrate_and_bench_gpu(machine, items, bench_, console);
    // Each goes through its text, so that what is shown is what `compare` will show later.
    const Document profile_file{"the profile", to_text(calibrated)};
    const Document bench_file{"the bench", to_text(outcome.record)};
    write_atomically(folder / "profile.json", profile_file.text);
    write_atomically(folder / "bench.json", bench_file.text);
    const ProfileRecord profile = parse_profile(profile_file);
    const BenchRecord bench = parse_bench(bench_file);
    if (format_ == Format::Table) {
      print(console.out(), profile_view(profile), format_);
      console.out() << '\n';
    }
    const Comparison comparison{profile, bench};
    print(console.out(), comparison_view(comparison, bench, Model::Timeline), format_);
    for (const std::string& warning : comparison.warnings()) console.warn(warning);
    save_report(folder / "report.html", report_page(profile, bench), console);
    console.note("the files are in " + folder.string());
    return conclude(outcome, console);
  }

 private:
  int show_recording(Console& console) {
    const ProfileRecord profile = parse_profile(recorded_profile("h100").value());
    const BenchRecord bench = parse_bench(recorded_bench("h100").value());
    View view = comparison_view({profile, bench}, bench, Model::Timeline);
    const std::string label =
        "A RECORDING of a whole run on an H100, not a measurement of this machine";
    if (folder_.given()) {
      save_report(claim_folder(folder_, inspect_system({}), console) / "report.html",
                  report_page(profile, bench, label), console);
    }
    view.text = fmt::format("{}.\n{}\n{}.\n", label, view.text, label);
    view.data["recording"] = true;
    for (Json& each : view.data["cases"]) each["recording"] = true;
    console.note("showing the recorded H100 run instead");
    print(console.out(), view, format_);
    return 0;
  }

  Destination folder_{dated_folder()};
  ProblemSelection problems_;
  BenchOptions bench_;
  DeviceChoice device_;
  Format format_ = Format::Table;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }

}  // namespace overlap::cli
