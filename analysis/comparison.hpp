#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/bench_file.hpp"
#include "formats/profile_file.hpp"
#include "model/ranking.hpp"

namespace overlap::analysis {

/// These point into the bench record, which must outlive them.
struct ComparedCase {
  const formats::ProblemRecord* problem;
  const formats::CaseRecord* record;
  plan::Spread measured;
  Seconds timeline;
  Seconds classic;
  Seconds floor;
  std::vector<Seconds> finishes;  // of each job of a mix, by the timeline model

  [[nodiscard]] Seconds predicted(model::Model model) const {
    return model == model::Model::Classic ? classic : timeline;
  }
  /// Above zero when the prediction is too slow.
  [[nodiscard]] double error(model::Model model) const {
    return predicted(model) / measured.median - 1;
  }
};

/// One problem's outcome, among its verified cases.
struct Verdict {
  const formats::ProblemRecord* problem;
  /// Each strategy at the chunk count that measured best, fastest first.
  std::vector<ComparedCase> best;
  /// More than one is a tie.
  std::vector<Strategy> measured_winners;
  std::vector<Strategy> predicted_winners;
  ComparedCase pick;  // the case that the model would choose
  double time_lost;   // by running the pick rather than the best, as a share
};

/// Of absolute errors.
struct ErrorSummary {
  std::string name;
  std::size_t cases = 0;
  double median = 0;
  double ninetieth = 0;
  double worst = 0;
};

struct Accuracy {
  ErrorSummary all;
  std::vector<ErrorSummary> by_strategy;
  std::vector<ErrorSummary> by_kernel;
  double mean_time_lost = 0;
  double worst_time_lost = 0;
};

/// How much faster plain copies ran during the bench than during calibration.
struct Drift {
  double h2d = 0;  // the median over problems
  double d2h = 0;
  double largest = 0;  // for any one problem, in either direction
  // Older files have neither of these.
  std::optional<double> two_way;  // of the sum of both directions at once
  std::optional<double> calls;    // of the host's rate of calls
};

class Comparison {
 public:
  /// For work that was split, `others` are the profiles of the second GPU and on. The last profile
  /// stands for any that has none.
  Comparison(const formats::ProfileRecord& profile, const formats::BenchRecord& bench,
             std::span<const model::Profile> others = {});

  [[nodiscard]] const std::vector<ComparedCase>& cases() const { return cases_; }
  [[nodiscard]] std::vector<Verdict> verdicts(model::Model model) const;
  [[nodiscard]] Accuracy accuracy(model::Model model) const;
  /// The share of measurements that fall within the timeline model's intervals.
  [[nodiscard]] double interval_coverage() const;
  [[nodiscard]] const model::Margins& margins() const { return margins_; }
  [[nodiscard]] const Drift& drift() const { return drift_; }
  /// What a reader must know before trusting the figures.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::vector<ComparedCase> cases_;
  std::vector<ComparedCase> verified_;
  model::Margins margins_;
  Drift drift_;
  std::vector<std::string> warnings_;
};

}  // namespace overlap::analysis
