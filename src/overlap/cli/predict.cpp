#include <algorithm>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "overlap/cli/recordings.hpp"
#include "overlap/cli/selection.hpp"
#include "overlap/cli/subject.hpp"
#include "overlap/cli/views/answer_view.hpp"
#include "overlap/cli/views/views.hpp"
#include "overlap/model/assumed.hpp"
#include "overlap/model/floor.hpp"
#include "overlap/records/quantity.hpp"

namespace overlap::cli {
namespace {

std::vector<std::string> range_warnings(const Profile& profile, Volume volume, std::size_t chunks) {
  std::vector<std::string> warnings;
  for (const auto& [path, bytes] :
       {std::pair{Path::CopyIn, volume.in}, std::pair{Path::CopyOut, volume.out}}) {
    const auto [smallest, largest] = profile.paths[path].range();
    if (!bytes || !largest || (bytes <= largest && bytes / chunks >= smallest)) continue;
    warnings.push_back(fmt::format(
        "{} transfers of {} are outside the calibrated range, {} to {}; the nearest rate is used",
        path == Path::CopyIn ? "inbound" : "outbound",
        format_bytes(bytes > largest ? bytes : bytes / chunks), format_bytes(smallest),
        format_bytes(largest)));
  }
  return warnings;
}

class Predict final : public Command {
 public:
  void declare(Options& options) override {
    subject_.declare(options);
    options.value("--profile", "FILE", "The bus: a file from calibrate, or h100 or h200",
                  [this](const std::string& source) { profile_ = source; });
    declare_profiles(options, "--gpus", "Or several, to split the work over those GPUs",
                     [this](const std::string& source) { gpus_.push_back({source}); });
    declare_shares(options, question_.shares);
    declare_budget(options, question_.budget);
    const auto rate = [&](const char* name, const char* help, std::optional<Rate>& into) {
      options.quantity(name, "RATE", help,
                       [&into](const std::string& text) { into = parse_rate(text); });
    };
    rate("--h2d", "The rate of a large pinned copy to the device, such as 12GB/s", figures_.in);
    rate("--d2h", "The rate back to the host", figures_.out);
    rate("--h2d-duplex", "The rate to the device while the other way is busy", figures_.in_duplex);
    rate("--d2h-duplex", "The rate to the host while the other way is busy", figures_.out_duplex);
    options.quantity("--latency", "TIME", "The time of a tiny copy, such as 5us",
                     [this](const std::string& text) { figures_.latency = parse_time(text); });
    options.choice("--device-class", "What can run at once", figures_.device_class,
                   device_class_names);
    declare_strategies(options, question_.strategies, question_.chunk_counts);
    options.choice("--model", "Which model", question_.model, model_names);
    options.flag("--graph", "The plan is replayed as a CUDA graph",
                 [this] { question_.submission = Submission::Graph; });
    options.flag("--unpaced", "Hybrid's kernel stores as fast as it can",
                 [this] { question_.paced = false; });
    options.flag("--all", "List every chunk count, not only each strategy's best",
                 [this] { list_all_ = true; });
    declare_format(options, format_);
  }

  int run(Console& console) override {
    if (profile_ && !gpus_.empty()) throw InputError("give --profile or --gpus, not both");
    if (profile_) gpus_ = {{*profile_}};
    const bool recorded = !gpus_.empty() && recorded_profile(gpus_.front().profile);
    Subject subject = subject_.load(recorded ? std::optional{gpus_.front().profile} : std::nullopt);
    const Workload& workload = *subject.workload;
    if (gpus_.empty()) gpus_ = subject.gpus;
    checked_shares(question_.shares, std::max<std::size_t>(1, gpus_.size()));
    if (question_.model == Model::Classic && (gpus_.size() > 1 || workload.tasks() > 1)) {
      throw InputError("the classic model knows only one kernel on one GPU");
    }
    for (const GpuEntry& gpu : gpus_) subject.times.slowness.push_back(gpu.slowness);
    if (!question_.budget) question_.budget = subject.budget;
    question_.reorders = subject.has_jobs;

    Answer answer;
    const std::vector<Profile> profiles = load_buses(answer);
    const Profile& profile = profiles.front();
    rank_into(answer, {profiles}, subject);
    answer.volume = Volume::of(workload.buffers());
    answer.kernel_time = subject.times.total();
    const auto& slowness = subject.times.slowness;
    answer.floor =
        floor_time(profiles, answer.volume,
                   answer.kernel_time * (slowness.empty() ? 1 : std::ranges::min(slowness)),
                   bytes_in_place(workload.buffers()));
    answer.warnings = range_warnings(profile, answer.volume, answer.ranked.front().chunks);
    add_assumptions(answer, subject);
    print(console.out(), answer_view(answer), format_);
    for (const std::string& warning : answer.warnings) console.warn(warning);
    return 0;
  }

 private:
  std::vector<Profile> load_buses(Answer& answer) const {
    std::vector<Profile> profiles;
    const auto add = [&](AssumedProfile assumed, const std::string& origin) {
      answer.bus += fmt::format("{}{}; {} in and {} out", profiles.empty() ? "" : ". And ", origin,
                                format_rate(assumed.profile.alone(Path::CopyIn)),
                                format_rate(assumed.profile.alone(Path::CopyOut)));
      if (profiles.empty()) answer.assumptions = std::move(assumed.assumptions);
      profiles.push_back(std::move(assumed.profile));
    };
    if (gpus_.empty()) add(assume_profile(figures_), "as given");
    for (const GpuEntry& gpu : gpus_) {
      ProfileRecord record = load_profile(gpu.profile);
      add(adjust_profile(std::move(record.profile), figures_), describe(record.origin));
    }
    if (profiles.size() > 1 && profiles.front().shared_link.gpus == 1) {
      answer.assumptions.emplace_back(
          "each GPU has a link to itself (calibrate --device all measures whether it does)");
    }
    return profiles;
  }

  void rank_into(Answer& answer, const Gpus& gpus, const Subject& subject) {
    const Workload& workload = *subject.workload;
    // Chunk counts that were asked for by name are all shown.
    const bool list_all = list_all_ || !question_.chunk_counts.empty();
    if (question_.chunk_counts.empty()) {
      question_.chunk_counts = chunk_counts_for(workload, question_.budget, 8);
    }
    answer.ranked = rank(gpus, workload, subject.times, question_);
    if (answer.ranked.empty()) {
      throw InputError(question_.budget
                           ? "no plan with these options fits in the budget, " +
                                 format_bytes(question_.budget)
                           : "pageable memory cannot be mapped, as that strategy needs");
    }
    if (!list_all) answer.ranked = best_of_each(answer.ranked);
    Question plain = question_;
    plain.strategies = {Strategy::Explicit};
    plain.chunk_counts = {1};
    for (const Prediction& each : rank(gpus, workload, subject.times, plain))
      answer.explicit_time = each.time;

    if (const auto* composite = dynamic_cast<const Composite*>(&workload)) {
      answer.bytes_apart = bytes_apart(workload);
      answer.times_apart =
          times_apart(gpus, *composite, workload.buffers(), subject.times, question_);
      for (std::size_t task = 0; task < workload.tasks(); ++task) {
        answer.jobs.push_back(composite->task(task).name);
      }
    }
  }

  static void add_assumptions(Answer& answer, const Subject& subject) {
    auto& list = answer.assumptions;
    list.insert(list.begin(), subject.assumptions.begin(), subject.assumptions.end());
    const auto paced = std::ranges::find_if(
        answer.ranked, [](const Prediction& each) { return each.pace > Rate{}; });
    if (paced != answer.ranked.end()) {
      list.push_back(fmt::format("{}'s kernel paces its stores at {} (--unpaced if it will not)",
                                 strategy_names[paced->strategy], format_rate(paced->pace)));
    }
    const auto note_memory = [&](Memory memory, const char* note) {
      if (std::ranges::count(subject.workload->buffers(), memory, &Buffer::memory) > 0)
        list.emplace_back(note);
    };
    note_memory(Memory::Registered,
                "registered buffers are registered and released within the run");
    note_memory(Memory::Staged,
                "staged buffers are never mapped, and cross through the library's ring");
    note_memory(Memory::Pageable,
                "pageable buffers are never mapped, and each copy blocks the host");
  }

  SubjectOptions subject_;
  std::optional<std::string> profile_;
  std::vector<GpuEntry> gpus_;
  BusFigures figures_;
  Question question_{BenchOptions{}.strategies};
  bool list_all_ = false;
  Format format_ = Format::Table;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace overlap::cli
