#include "formats/bench_file.hpp"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/parts_json.hpp"
#include "plan/composite.hpp"

namespace overlap::formats {
namespace {

constexpr std::size_t bench_version = 1;

Json label_json(const ProblemLabel& label) {
  Json object{{"kernel", label.kernel}, {"preset", label.preset}, {"size", label.size}};
  if (!label.group.empty()) object["group"] = label.group;
  return object;
}

ProblemLabel read_label(const Field& field) {
  const std::optional<Field> group = field.find("group");
  return {field["kernel"].text(), field["preset"].text(), field["size"].text(),
          group ? group->text() : ""};
}

/// Google Benchmark's row for one run whose iterations are our samples, and whose time is their
/// median. Its `cpu_time` is the same, since the host spins while it waits.
Json row_json(const std::string& name, std::size_t family, const Measurement& measured) {
  const plan::Spread spread = measured.spread();
  Json samples = Json::array();
  for (const Seconds sample : measured.samples) samples.push_back(nanoseconds(sample));
  Json row{{"name", name + "/manual_time"},
           {"family_index", family},
           {"per_family_instance_index", 0},
           {"run_name", name + "/manual_time"},
           {"run_type", "iteration"},
           {"repetitions", 1},
           {"repetition_index", 0},
           {"threads", 1},
           {"iterations", measured.samples.size()},
           {"real_time", nanoseconds(spread.median)},
           {"cpu_time", nanoseconds(spread.median)},
           {"time_unit", "ns"},
           {"lower_quartile", nanoseconds(spread.lower)},
           {"upper_quartile", nanoseconds(spread.upper)},
           {"verified", measured.verified()},
           {"samples", samples}};
  if (!measured.verified()) {
    row["error_occurred"] = true;
    row["error_message"] = measured.fault;
  }
  return row;
}

Measurement read_measurement(const Field& row) {
  Measurement measured;
  for (const Field& sample : row["samples"].items(1)) {
    measured.samples.push_back(sample.nanoseconds(1));
  }
  if (row["time_unit"].text() != "ns") row["time_unit"].refuse("must be \"ns\"");
  if (std::abs(row["real_time"].number(1, 1e18) - measured.spread().median.count() * 1e9) > 2) {
    row["real_time"].refuse("is not the median of the samples; was one of them edited?");
  }
  if (!row["verified"].flag()) {
    const std::optional<Field> message = row.find("error_message");
    measured.fault = message && !message->text().empty() ? message->text() : "not verified";
  }
  return measured;
}

void add_case(Json& row, const CaseRecord& measured) {
  row["strategy"] = strategy_names[measured.strategy];
  row["chunks"] = measured.chunks;
  row["graph"] = measured.outline.submission == plan::Submission::Graph;
  row["steps"] = steps_json(measured.outline.steps);
  for (const auto [start, end] : measured.trace) {
    row["trace"].push_back({nanoseconds(start), nanoseconds(end)});
  }
  if (!measured.order.empty()) {
    row["order"] = measured.order;
    for (const model::Step& step : measured.outline.steps) row["step_jobs"].push_back(step.task);
    for (const Seconds time : measured.finishes) row["finishes"].push_back(nanoseconds(time));
  }
  if (!measured.shares.empty()) {
    for (const double share : measured.shares) row["shares"].push_back(rounded(share));
    for (const model::Step& step : measured.outline.steps) row["step_gpus"].push_back(step.gpu);
  }
}

/// A list with a number below `count` for each step.
void read_per_step(const Field& list, std::size_t count, std::vector<model::Step>& steps,
                   std::size_t model::Step::* member) {
  if (list.items().size() != steps.size()) list.refuse("must have one item for each step");
  for (std::size_t id = 0; id < steps.size(); ++id)
    steps[id].*member = list[id].whole(0, count - 1);
}

void read_arrangement(const Field& row, CaseRecord& measured) {
  if (const std::optional<Field> order = row.find("order")) {
    const std::size_t jobs = order->items(1).size();
    const std::optional<Field> finishes = row.find("finishes");
    for (std::size_t i = 0; i < jobs; ++i) {
      measured.order.push_back((*order)[i].whole(0, jobs - 1));
      if (finishes) measured.finishes.push_back((*finishes)[i].nanoseconds(0));
    }
    read_per_step(row["step_jobs"], jobs, measured.outline.steps, &model::Step::task);
  }
  if (const std::optional<Field> shares = row.find("shares")) {
    for (const Field& share : shares->items(1)) measured.shares.push_back(share.number(0, 1));
    read_per_step(row["step_gpus"], std::min(measured.shares.size(), strategies::max_devices),
                  measured.outline.steps, &model::Step::gpu);
  }
}

CaseRecord read_case(const Field& row) {
  CaseRecord measured{read_measurement(row),
                      row["strategy"].one_of(strategy_names),
                      row["chunks"].whole(1, strategies::max_chunks),
                      {row["graph"].flag() ? plan::Submission::Graph : plan::Submission::Streams,
                       read_steps(row["steps"])}};
  if (const std::optional<Field> trace = row.find("trace")) {
    for (const Field& interval : trace->items()) {
      // A stream may start a moment before the one whose first event is the origin.
      measured.trace.push_back({interval[0].nanoseconds(-1e9), interval[1].nanoseconds(-1e9)});
    }
    if (measured.trace.size() != measured.outline.steps.size()) {
      trace->refuse("must have one item for each step");
    }
  }
  read_arrangement(row, measured);
  return measured;
}

Json problem_json(const ProblemRecord& problem) {
  Json object = label_json(problem);
  object.update({{"in_bytes", problem.volume.in.count()},
                 {"out_bytes", problem.volume.out.count()},
                 {"kernel_s", to_json_value(problem.kernel_time)},
                 {"allocation_s", to_json_value(problem.allocation)}});
  object.update(host_json(problem.host));
  if (problem.apart) object["apart_bytes"] = problem.apart.count();
  for (const auto& [kernel, size, runs] : problem.parts) {
    object["parts"].push_back({{"kernel", kernel}, {"size", size}, {"runs", runs}});
  }
  return object;
}

ProblemRecord read_problem(const Field& field) {
  ProblemRecord problem{read_label(field),
                        {field["in_bytes"].bytes(), field["out_bytes"].bytes()},
                        field["kernel_s"].duration(),
                        field["allocation_s"].seconds(),
                        read_host(field)};
  if (const std::optional<Field> apart = field.find("apart_bytes")) problem.apart = apart->bytes();
  if (const std::optional<Field> parts = field.find("parts")) {
    for (const Field& part : parts->items()) {
      problem.parts.push_back(
          {part["kernel"].text(), part["size"].text(), part["runs"].whole(1, plan::max_tasks)});
    }
  }
  return problem;
}

}  // namespace

std::string case_name(const ProblemLabel& problem, const CaseRecord& measured) {
  return fmt::format("{}/{}/{}{}{}", problem.name(), strategy_names[measured.strategy],
                     measured.chunks,
                     measured.order.empty() ? "" : "/order:", fmt::join(measured.order, "-"));
}

std::vector<std::string> BenchRecord::faults() const {
  std::vector<std::string> lines;
  for (const ProblemRecord& problem : problems) {
    for (const CaseRecord& measured : problem.cases) {
      if (!measured.verified())
        lines.push_back(case_name(problem, measured) + ": " + measured.fault);
    }
    for (const BaselineRecord& baseline : problem.baselines) {
      if (baseline.verified()) continue;
      lines.push_back(fmt::format("{}/{}: {}", problem.name(), baseline.name, baseline.fault));
    }
  }
  return lines;
}

std::string to_text(const BenchRecord& record) {
  Json problems = Json::array();
  Json rows = Json::array();
  for (const ProblemRecord& problem : record.problems) {
    const auto add_row = [&](const std::string& name, const Measurement& measured) -> Json& {
      Json& row = rows.emplace_back(row_json(name, rows.size(), measured));
      row.update(
          {{"problem", problems.size()}, {"kernel", problem.kernel}, {"preset", problem.preset}});
      return row;
    };
    for (const CaseRecord& measured : problem.cases) {
      add_case(add_row(case_name(problem, measured), measured), measured);
    }
    for (const BaselineRecord& baseline : problem.baselines) {
      add_row(problem.name() + "/" + baseline.name, baseline)
          .update({{"baseline", baseline.name}, {"host_to_host", baseline.host_to_host}});
    }
    problems.push_back(problem_json(problem));
  }
  Json skipped = Json::array();
  for (const SkippedProblem& problem : record.skipped) {
    skipped.emplace_back(label_json(problem))
        .update({{"needed_bytes", problem.needed.count()}, {"reason", problem.reason}});
  }

  Json context = Json::parse(record.host_context);
  context["overlap"] = {{"format", bench_format},    {"version", bench_version},
                        {"partial", record.partial}, {"origin", origin_json(record.origin)},
                        {"problems", problems},      {"skipped", skipped}};
  return dump({{"context", context}, {"benchmarks", rows}}, 2);
}

BenchRecord parse_bench(const Document& document, BenchDetail detail) {
  const JsonFile file{document, detail == BenchDetail::Problems ? "context" : ""};
  const Field header = file.header(bench_format, bench_version);
  Json context = file.root()["context"].raw();
  context.erase("overlap");

  BenchRecord record{read_origin(header["origin"]), context.dump(), header["partial"].flag()};
  for (const Field& problem : header["problems"].items()) {
    record.problems.push_back(read_problem(problem));
  }
  for (const Field& problem : header["skipped"].items()) {
    record.skipped.push_back(
        {read_label(problem), problem["needed_bytes"].bytes(), problem["reason"].text()});
  }
  if (detail == BenchDetail::Problems) return record;
  for (const Field& row : file.root()["benchmarks"].items()) {
    if (record.problems.empty()) row.refuse("belongs to no problem");
    ProblemRecord& problem = record.problems[row["problem"].whole(0, record.problems.size() - 1)];
    if (const std::optional<Field> baseline = row.find("baseline")) {
      problem.baselines.push_back(
          {read_measurement(row), baseline->text(), row["host_to_host"].flag()});
    } else {
      problem.cases.push_back(read_case(row));
    }
  }
  return record;
}

}  // namespace overlap::formats
