#include <optional>

#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "formats/chrome_trace.hpp"
#include "formats/quantity.hpp"
#include "model/steps.hpp"

namespace overlap::cli {
namespace {

const formats::CaseRecord& find_case(const formats::BenchRecord& bench, const std::string& name) {
  std::string example = "none";
  for (const formats::ProblemRecord& problem : bench.problems) {
    for (const formats::CaseRecord& each : problem.cases) {
      if (formats::case_name(problem, each) == name) return each;
      example = formats::case_name(problem, each);
    }
  }
  throw InputError(
      fmt::format("the bench has no case '{}'. A case is KERNEL/PRESET/STRATEGY/CHUNKS, such as {}",
                  name, example));
}

View steps_view(const formats::CaseRecord& measured, const std::vector<plan::Interval>& predicted) {
  Table table{{">step", ">stream", "kind", ">on the bus", ">predicted start", ">end",
               ">traced start", ">end"}};
  Json rows = Json::array();
  for (std::size_t i = 0; i < predicted.size(); ++i) {
    const model::Step& step = measured.outline.steps[i];
    const bool traced = !measured.trace.empty();
    table.add({std::to_string(i), std::to_string(step.stream),
               std::string{model::step_words[step.kind]},
               formats::format_bytes(model::bus_bytes(step)),
               formats::format_time(predicted[i].start), formats::format_time(predicted[i].end),
               traced ? formats::format_time(measured.trace[i].start) : "",
               traced ? formats::format_time(measured.trace[i].end) : ""});
    rows.push_back(
        {{"step", i},
         {"stream", step.stream},
         {"kind", model::step_names[step.kind]},
         {"bytes", model::bus_bytes(step).count()},
         {"predicted_start_s", formats::to_json_value(predicted[i].start)},
         {"predicted_end_s", formats::to_json_value(predicted[i].end)},
         {"traced_start_s",
          traced ? Json(formats::to_json_value(measured.trace[i].start)) : Json{}},
         {"traced_end_s", traced ? Json(formats::to_json_value(measured.trace[i].end)) : Json{}}});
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
    if (output_) formats::require_no_input(*output_, {profile_, bench_});
    const formats::ProfileRecord profile = formats::load_profile(profile_);
    const formats::BenchRecord bench = formats::load_bench(bench_);
    const formats::CaseRecord& measured = find_case(bench, case_);
    if (measured.trace.empty())
      console.warn("this case was not traced; bench --trace all does each");
    const std::vector<plan::Interval> predicted =
        model::predicted_steps(profile.profile, measured.outline);
    if (output_) {
      console.save(*output_, formats::to_chrome_trace(measured, predicted));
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
