#pragma once

#include "overlap/analysis/comparison.hpp"
#include "overlap/cli/output.hpp"

namespace overlap::cli {

/// One line: the GPU, its link, and when it was measured.
std::string describe(const Origin& origin);

View profile_view(const ProfileRecord& record);
View bench_view(const BenchRecord& record);
View comparison_view(const Comparison& comparison, const BenchRecord& bench, Model model);

/// Such as " in order 2-0-1". Empty for one kernel on one GPU.
std::string arrangement_text(const CaseRecord& measured);
/// Such as "streams/8", and the arrangement.
std::string plan_name(const CaseRecord& measured);

/// A case that stands for its problem, with what was predicted of it, if anything.
struct Shown {
  const ProblemRecord* problem;
  const CaseRecord* record;
  std::optional<Seconds> predicted;
  std::vector<Seconds> finishes;
};

/// The sequences and mixes of jobs among them. `which` says how the cases were chosen.
View merging_view(const BenchRecord& bench, const std::vector<Shown>& cases,
                  std::string_view which);

/// Adds a case's order and shares to its row, if it has any.
void add_arrangement(Json& row, const CaseRecord& measured);

/// Our kernels and best plans beside the vendor's libraries. Empty if there are no baselines.
View baselines_view(const BenchRecord& record);

}  // namespace overlap::cli
