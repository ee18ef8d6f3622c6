#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/run_summary.hpp"
#include "analysis/run_verdict.hpp"
#include "cli/views/views.hpp"
#include "formats/quantity.hpp"

namespace overlap::cli {
namespace {

/// `text` after `label`, in lines that fit a terminal and are indented as far.
std::string labelled(std::string_view label, const std::string& text) {
  constexpr std::size_t width = 100;
  std::string lines;
  std::string line{label};
  std::istringstream words{text};
  for (std::string word; words >> word; line += word) {
    if (line.size() == label.size()) continue;
    if (line.size() + word.size() < width) {
      line += ' ';
    } else {
      lines += line + '\n';
      line.assign(label.size(), ' ');
    }
  }
  return text.empty() ? "" : lines + line + '\n';
}

std::string gain_text(std::optional<double> gain) {
  return gain ? fmt::format("{:.2f} x", *gain) : "";
}

std::string fastest_table(const std::vector<analysis::Verdict>& verdicts) {
  Table table{{"at the largest size", "fastest", ">time", ">over explicit", "tied with"}};
  for (const analysis::Verdict& verdict : verdicts) {
    if (!analysis::is_largest(verdict, verdicts)) continue;
    const analysis::ComparedCase& fastest = verdict.best.front();
    std::vector<std::string_view> ties;
    for (const Strategy strategy : std::span{verdict.measured_winners}.subspan(1))
      ties.push_back(strategy_names[strategy]);
    table.add({analysis::problem_title(*verdict.problem), analysis::plan_words(fastest),
               formats::format_time(fastest.measured.median),
               gain_text(analysis::gain_over_explicit(verdict)),
               fmt::format("{}", fmt::join(ties, ", "))});
  }
  return "\n" + table.text();
}

std::string one_plan_table(const std::vector<analysis::Verdict>& verdicts,
                           const formats::BenchRecord& bench) {
  Table table{{"kernels", "fastest", ">time", ">over in turn"}};
  for (const analysis::Verdict& verdict : verdicts) {
    if (!analysis::has_parts(verdict)) continue;
    const analysis::ComparedCase& fastest = verdict.best.front();
    table.add({analysis::problem_title(*verdict.problem), plan_name(*fastest.record),
               formats::format_time(fastest.measured.median),
               gain_text(analysis::gain_over_parts(verdict, bench))});
  }
  return "\n" + table.text();
}

}  // namespace

View conclusion_view(const analysis::BothComparisons& both, const formats::BenchRecord& bench) {
  const std::vector<analysis::Verdict> verdicts = both.shown().verdicts(model::Model::Timeline);
  const analysis::RunKind kind = analysis::kind_of(verdicts);
  const analysis::RunVerdict verdict = analysis::judge_run(both, bench);
  const std::string summary = analysis::summary_of(both.shown(), bench);

  std::string text = kind == analysis::RunKind::Strategies       ? fastest_table(verdicts)
                     : kind == analysis::RunKind::SeveralKernels ? one_plan_table(verdicts, bench)
                                                                 : "";
  text += "\n" + labelled("Answer:  ", summary) +
          labelled("Verdict: ", fmt::format("{} {}", verdict.headline(), verdict.evidence));
  Json concerns = Json::array();
  for (const analysis::Concern& each : verdict.concerns) {
    text += labelled(each.grade == analysis::Grade::Sound ? "Note:    " : "Cause:   ",
                     each.cause + ".") +
            labelled("To do:   ", each.advice);
    concerns.push_back({{"check", each.check},
                        {"grade", analysis::grade_names[each.grade]},
                        {"cause", each.cause},
                        {"advice", each.advice}});
  }
  return {text,
          {{"answer", summary},
           {"grade", analysis::grade_names[verdict.grade]},
           {"headline", verdict.headline()},
           {"evidence", verdict.evidence},
           {"concerns", concerns}},
          {}};
}

}  // namespace overlap::cli
