#include "analysis/prediction.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/task.hpp"
#include "formats/quantity.hpp"
#include "model/floor.hpp"

namespace overlap::analysis {
namespace {

std::vector<std::string> range_warnings(const model::Profile& profile, Volume volume,
                                        std::size_t chunks) {
  std::vector<std::string> warnings;
  for (const auto& [path, bytes] :
       {std::pair{model::Path::H2D, volume.in}, std::pair{model::Path::D2H, volume.out}}) {
    const auto [smallest, largest] = profile.paths[path].range();
    if (!bytes || !largest || (bytes <= largest && bytes / chunks >= smallest)) continue;
    warnings.push_back(fmt::format(
        "{} transfers of {} are outside the calibrated range, {} to {}; the nearest rate is used",
        path == model::Path::H2D ? "H2D" : "D2H",
        formats::format_bytes(bytes > largest ? bytes : bytes / chunks),
        formats::format_bytes(smallest), formats::format_bytes(largest)));
  }
  return warnings;
}

void rank_into(Answer& answer, const model::Gpus& gpus, const WorkloadInput& input,
               model::Question question, bool list_all) {
  const Workload& workload = *input.workload;
  // Chunk counts that were asked for by name are all shown.
  list_all |= !question.chunk_counts.empty();
  if (question.chunk_counts.empty()) {
    question.chunk_counts = strategies::chunk_counts_for(workload, question.budget, 8);
  }
  answer.ranked = model::rank(gpus, workload, input.times, question);
  if (answer.ranked.empty()) {
    throw InputError(question.budget ? "no plan with these options fits in the budget, " +
                                           formats::format_bytes(question.budget)
                                     : "pageable memory cannot be mapped, as that strategy needs");
  }
  if (!list_all) answer.ranked = model::best_of_each(answer.ranked);
  model::Question plain = question;
  plain.strategies = {Strategy::Explicit};
  plain.chunk_counts = {1};
  for (const model::Prediction& each : model::rank(gpus, workload, input.times, plain))
    answer.explicit_time = each.time;

  if (const auto* composite = dynamic_cast<const plan::Composite*>(&workload)) {
    answer.bytes_apart = plan::bytes_apart(workload);
    answer.times_apart =
        model::times_apart(gpus, *composite, workload.buffers(), input.times, question);
    for (std::size_t task = 0; task < workload.tasks(); ++task) {
      answer.jobs.push_back(composite->task(task).name);
    }
  }
}

void add_assumptions(Answer& answer, const WorkloadInput& input) {
  auto& list = answer.assumptions;
  list.insert(list.begin(), "a chunk's kernel time is its share of the whole");
  list.insert(list.begin(), input.assumptions.begin(), input.assumptions.end());
  const auto paced = std::ranges::find_if(
      answer.ranked, [](const model::Prediction& each) { return each.pace > Rate{}; });
  if (paced != answer.ranked.end()) {
    list.push_back(fmt::format("{}'s kernel paces its stores at {} (--unpaced if it will not)",
                               strategy_names[paced->strategy], formats::format_rate(paced->pace)));
  }
  const auto note_memory = [&](Memory memory, const char* note) {
    if (std::ranges::count(input.workload->buffers(), memory, &Buffer::memory) > 0)
      list.emplace_back(note);
  };
  note_memory(Memory::Registered, "registered buffers are registered and released within the run");
  note_memory(Memory::Staged,
              "staged buffers are never mapped, and cross through the library's ring");
  note_memory(Memory::Pageable, "pageable buffers are never mapped, and each copy blocks the host");
}

}  // namespace

WorkloadInput plain_workload(Volume volume, Seconds kernel_time, Memory memory) {
  return {std::make_unique<plan::Sketch>(plain_buffers(volume, memory)),
          kernel_time,
          {fmt::format("each direction is one {} buffer that splits evenly and is touched once",
                       strategies::memory_names[memory])}};
}

DescribedBus DescribedBus::of(const model::BusFigures& figures) {
  return {model::assume_profile(figures), "as given"};
}

DescribedBus DescribedBus::of(formats::ProfileRecord record, const model::BusFigures& figures) {
  return {model::adjust_profile(std::move(record.profile), figures), record.origin.describe()};
}

Answer predict(const WorkloadInput& input, std::span<const DescribedBus> buses,
               model::Question question, bool list_all) {
  const Workload& workload = *input.workload;
  model::checked_shares(question.shares, buses.size());
  if (question.model == model::Model::Classic && (buses.size() > 1 || workload.tasks() > 1)) {
    throw InputError("the classic model knows only one kernel on one GPU");
  }
  if (!question.budget) question.budget = input.budget;
  question.reorders = input.has_jobs;

  Answer answer{Volume::of(workload.buffers()), input.times.total()};
  answer.assumptions = buses.front().assumptions;
  std::vector<model::Profile> profiles;
  for (const DescribedBus& bus : buses) {
    answer.bus += fmt::format("{}{}; {} H2D and {} D2H", profiles.empty() ? "" : ". And ",
                              bus.origin, formats::format_rate(bus.profile.alone(model::Path::H2D)),
                              formats::format_rate(bus.profile.alone(model::Path::D2H)));
    profiles.push_back(bus.profile);
  }
  if (profiles.size() > 1 && profiles.front().shared_link.gpus == 1) {
    answer.assumptions.emplace_back(
        "each GPU has a link to itself (calibrate --device all measures whether it does)");
  }

  rank_into(answer, {profiles}, input, std::move(question), list_all);
  const auto& slowness = input.times.slowness;
  const Seconds fastest = answer.kernel_time * (slowness.empty() ? 1 : std::ranges::min(slowness));
  answer.floor =
      model::floor_time(profiles, answer.volume, fastest, bytes_in_place(workload.buffers()));
  answer.warnings = range_warnings(profiles.front(), answer.volume, answer.ranked.front().chunks);
  add_assumptions(answer, input);
  return answer;
}

}  // namespace overlap::analysis
