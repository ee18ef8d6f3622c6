#include "cli/report.hpp"

#include "cli/selection.hpp"
#include "cli/sources.hpp"
#include "overlap/plan/errors.hpp"
#include "plots/report.hpp"

namespace overlap::cli {
namespace {

class Report final : public Command {
 public:
  void declare(Options& options) override {
    declare_sources(options, profile_, bench_);
    options.value("-o,--output", "FILE", "Where to save the page (default report.html)",
                  [this](const std::string& path) { output_ = path; });
  }

  int run(Console& console) override {
    for (const std::string& input : {profile_, bench_}) {
      std::error_code absent;
      if (std::filesystem::equivalent(input, output_, absent)) {
        throw InputError("the report would overwrite " + input + "; name another file");
      }
    }
    formats::require_writable(output_);
    const formats::ProfileRecord profile = formats::load_profile(profile_);
    const formats::BenchRecord bench = formats::load_bench(bench_);
    save_report(output_, plots::report_page(profile, bench), console);
    return report_faults(bench, console);
  }

 private:
  std::string profile_;
  std::string bench_;
  std::string output_ = "report.html";
};

}  // namespace

void save_report(const std::filesystem::path& path, const std::string& page, Console& console) {
  formats::write_atomically(path, page);
  console.note("wrote " + path.string());
  if (!plots::report_network_notice().empty()) console.note(plots::report_network_notice());
}

std::unique_ptr<Command> report_command() { return std::make_unique<Report>(); }

}  // namespace overlap::cli
