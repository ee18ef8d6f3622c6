#include <algorithm>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "overlap/cli/recordings.hpp"
#include "overlap/cli/selection.hpp"
#include "overlap/cli/subject.hpp"
#include "overlap/cli/views/views.hpp"
#include "overlap/model/assumed.hpp"
#include "overlap/model/floor.hpp"
#include "overlap/records/quantity.hpp"

namespace overlap::cli {
namespace {

/// A gain smaller than this is not worth the code, and is within the model's error.
constexpr double worthwhile = 1.03;

struct Answer {
  Volume volume;
  Seconds kernel_time;
  Seconds floor;
  Seconds explicit_time;
  std::vector<Prediction> ranked;
  std::string bus;
  std::vector<std::string> assumptions;
  std::vector<std::string> warnings;
};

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

std::string verdict_of(const Answer& answer) {
  const Prediction& best = answer.ranked.front();
  if (answer.explicit_time < worthwhile * best.time) {
    return fmt::format("Overlap gains nothing here: explicit takes {}, and the limit is {}.",
                       format_time(answer.explicit_time), limit_names[best.limit]);
  }
  return fmt::format(
      "Use {}{}: {}, {:.2f} x as fast as explicit. The limit is {}.", strategy_names[best.strategy],
      best.chunks > 1 ? fmt::format(" with {} chunks", best.chunks) : "", format_time(best.time),
      answer.explicit_time / best.time, limit_names[best.limit]);
}

View answer_view(const Answer& answer) {
  Table table{{"strategy", ">chunks", ">predicted", "90% interval", ">x floor", "limited by"}};
  Json candidates = Json::array();
  for (const Prediction& each : answer.ranked) {
    table.add({std::string{strategy_names[each.strategy]}, std::to_string(each.chunks),
               format_time(each.time), format_time(each.low) + " to " + format_time(each.high),
               fmt::format("{:.2f}", each.time / answer.floor),
               std::string{limit_names[each.limit]}});
    candidates.push_back({{"strategy", strategy_names[each.strategy]},
                          {"chunks", each.chunks},
                          {"predicted_s", to_json_value(each.time)},
                          {"low_s", to_json_value(each.low)},
                          {"high_s", to_json_value(each.high)},
                          {"limit", limit_names[each.limit]}});
  }
  return {
      fmt::format("{}\n\n{}\n{} in, {} out, kernel {}. No strategy can beat the floor, {}.\n"
                  "The bus: {}.\nAssumed:\n  - {}\n",
                  verdict_of(answer), table.text(), format_bytes(answer.volume.in),
                  format_bytes(answer.volume.out), format_time(answer.kernel_time),
                  format_time(answer.floor), answer.bus, fmt::join(answer.assumptions, "\n  - ")),
      {{"verdict", verdict_of(answer)},
       {"candidates", candidates},
       {"in_bytes", answer.volume.in.count()},
       {"out_bytes", answer.volume.out.count()},
       {"kernel_s", to_json_value(answer.kernel_time)},
       {"floor_s", to_json_value(answer.floor)},
       {"bus", answer.bus},
       {"assumptions", answer.assumptions},
       {"warnings", answer.warnings}},
      "candidates"};
}

class Predict final : public Command {
 public:
  void declare(Options& options) override {
    subject_.declare(options);
    options.value("--profile", "FILE", "The bus: a file from calibrate, or h100 or h200",
                  [this](const std::string& source) { profile_ = source; });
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
    Answer answer;
    const Profile profile = load_bus(answer);
    const bool recorded = profile_ && recorded_profile(*profile_);
    const Subject subject = subject_.load(recorded ? profile_ : std::nullopt);
    const Workload& workload = *subject.workload;

    // Chunk counts that were asked for by name are all shown.
    const bool list_all = list_all_ || !question_.chunk_counts.empty();
    if (question_.chunk_counts.empty()) question_.chunk_counts = {1, 2, 4, 8, 16, 32, 64, 128};
    answer.ranked = rank(profile, workload, subject.kernel_time, question_);
    if (answer.ranked.empty())
      throw InputError("pageable memory cannot be mapped, as that strategy needs");
    if (!list_all) answer.ranked = best_of_each(answer.ranked);
    Question plain = question_;
    plain.strategies = {Strategy::Explicit};
    answer.explicit_time = rank(profile, workload, subject.kernel_time, plain).front().time;

    answer.volume = Volume::of(workload.buffers());
    answer.kernel_time = subject.kernel_time;
    answer.floor = floor_time(profile, answer.volume, subject.kernel_time);
    answer.warnings = range_warnings(profile, answer.volume, answer.ranked.front().chunks);
    add_assumptions(answer, subject);
    print(console.out(), answer_view(answer), format_);
    for (const std::string& warning : answer.warnings) console.warn(warning);
    return 0;
  }

 private:
  Profile load_bus(Answer& answer) const {
    AssumedProfile assumed;
    if (profile_) {
      ProfileRecord record = load_profile(*profile_);
      answer.bus = describe(record.origin);
      assumed = adjust_profile(std::move(record.profile), figures_);
    } else {
      assumed = assume_profile(figures_);
      answer.bus = "as given";
    }
    answer.bus +=
        fmt::format("; {} in and {} out", format_rate(assumed.profile.alone(Path::CopyIn)),
                    format_rate(assumed.profile.alone(Path::CopyOut)));
    answer.assumptions = std::move(assumed.assumptions);
    return std::move(assumed.profile);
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
  BusFigures figures_;
  Question question_{BenchOptions{}.strategies};
  bool list_all_ = false;
  Format format_ = Format::Table;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace overlap::cli
