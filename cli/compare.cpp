#include "cli/selection.hpp"
#include "cli/sources.hpp"
#include "cli/views/views.hpp"

namespace overlap::cli {
namespace {

class Compare final : public Command {
 public:
  void declare(Options& options) override {
    declare_sources(options, profile_, bench_);
    options.choice("--model", "Whose predictions to show", model_, model::model_names);
    declare_profiles(options, "--other-gpus",
                     "For split work, the profiles of the second GPU and on",
                     [this](const std::string& source) {
                       others_.push_back(formats::load_profile(source).profile);
                     });
    declare_as_stored(options, as_stored_);
    declare_format(options, format_);
  }

  int run(Console& console) override {
    const formats::ProfileRecord profile = formats::load_profile(profile_);
    const formats::BenchRecord bench = formats::load_bench(bench_);
    const analysis::BothComparisons comparison{profile, bench, as_stored_, others_};
    print(console.out(), comparison_view(comparison, bench, model_), format_);
    for (const std::string& warning : comparison.shown().warnings()) console.warn(warning);
    return report_faults(bench, console);
  }

 private:
  std::string profile_;
  std::string bench_;
  bool as_stored_ = false;
  std::vector<model::Profile> others_;
  model::Model model_ = model::Model::Timeline;
  Format format_ = Format::Table;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<Compare>(); }

}  // namespace overlap::cli
