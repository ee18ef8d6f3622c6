#include <optional>

#include <fmt/format.h>

#include "overlap/analysis/steps.hpp"
#include "overlap/cli/output.hpp"
#include "overlap/cli/recordings.hpp"
#include "overlap/records/quantity.hpp"

namespace overlap::cli {
namespace {

const CaseRecord& find_case(const BenchRecord& bench, const std::string& name) {
  std::string example = "none";
  for (const ProblemRecord& problem : bench.problems) {
    for (const CaseRecord& each : problem.cases) {
      if (case_name(problem, each) == name) return each;
      example = case_name(problem, each);
    }
  }
  throw InputError(
      fmt::format("the bench has no case '{}'. A case is KERNEL/PRESET/STRATEGY/CHUNKS, such as {}",
                  name, example));
}

/// The Trace Event Format: a process for each timeline, a thread for each stream.
Json chrome_trace(const CaseRecord& measured, const std::vector<Interval>& predicted) {
  Json events = Json::array();
  const auto add = [&](int process, const char* name, const std::vector<Interval>& intervals) {
    if (intervals.empty()) return;
    events.push_back(
        {{"name", "process_name"}, {"ph", "M"}, {"pid", process}, {"args", {{"name", name}}}});
    for (std::size_t i = 0; i < intervals.size(); ++i) {
      const Step& step = measured.outline.steps[i];
      events.push_back({{"name", step_names[step.kind]},
                        {"ph", "X"},
                        {"pid", process},
                        {"tid", step.stream + 1},
                        {"ts", intervals[i].start.count() * 1e6},
                        {"dur", (intervals[i].end - intervals[i].start).count() * 1e6},
                        {"args", {{"step", i}, {"bytes", bus_bytes(step).count()}}}});
    }
  };
  add(1, "predicted", predicted);
  add(2, "traced", measured.trace);
  return {{"traceEvents", events}};
}

View steps_view(const CaseRecord& measured, const std::vector<Interval>& predicted) {
  Table table{{">step", ">stream", "kind", ">on the bus", ">predicted start", ">end",
               ">traced start", ">end"}};
  Json rows = Json::array();
  for (std::size_t i = 0; i < predicted.size(); ++i) {
    const Step& step = measured.outline.steps[i];
    const bool traced = !measured.trace.empty();
    table.add({std::to_string(i), std::to_string(step.stream), std::string{step_names[step.kind]},
               format_bytes(bus_bytes(step)), format_time(predicted[i].start),
               format_time(predicted[i].end), traced ? format_time(measured.trace[i].start) : "",
               traced ? format_time(measured.trace[i].end) : ""});
    rows.push_back(
        {{"step", i},
         {"stream", step.stream},
         {"kind", step_names[step.kind]},
         {"bytes", bus_bytes(step).count()},
         {"predicted_start_s", to_json_value(predicted[i].start)},
         {"predicted_end_s", to_json_value(predicted[i].end)},
         {"traced_start_s", traced ? Json(to_json_value(measured.trace[i].start)) : Json{}},
         {"traced_end_s", traced ? Json(to_json_value(measured.trace[i].end)) : Json{}}});
  }
  return {table.text(), {{"steps", rows}}, "steps"};
}

class Trace final : public Command {
 public:
  void declare(Options& options) override {
    declare_sources(options, profile_, bench_);
    options.positional("CASE", "Such as matmul/reference/streams/16", case_);
    options.value("-o,--output", "FILE", "Save Chrome trace JSON, for Perfetto",
                  [this](const std::string& path) { output_ = path; });
    declare_format(options, format_);
  }

  int run(Console& console) override {
    const ProfileRecord profile = load_profile(profile_);
    const BenchRecord bench = load_bench(bench_);
    const CaseRecord& measured = find_case(bench, case_);
    if (measured.trace.empty())
      console.warn("this case was not traced; bench --trace all does each");
    const std::vector<Interval> predicted = predicted_steps(profile.profile, measured.outline);
    if (output_) {
      write_atomically(*output_, dump(chrome_trace(measured, predicted), 2));
      console.note("wrote " + *output_);
    }
    print(console.out(), steps_view(measured, predicted), format_);
    return 0;
  }

 private:
  std::string profile_;
  std::string bench_;
  std::string case_;
  std::optional<std::string> output_;
  Format format_ = Format::Table;
};

}  // namespace

std::unique_ptr<Command> trace_command() { return std::make_unique<Trace>(); }

}  // namespace overlap::cli
