#pragma once

#include "overlap/analysis/comparison.hpp"
#include "overlap/cli/output.hpp"

namespace overlap::cli {

/// One line: the GPU, its link, and when it was measured.
std::string describe(const Origin& origin);

View profile_view(const ProfileRecord& record);
View bench_view(const BenchRecord& record);
View comparison_view(const Comparison& comparison, const BenchRecord& bench, Model model);

/// Our kernels and best plans beside the vendor's libraries. Empty if there are no baselines.
View baselines_view(const BenchRecord& record);

}  // namespace overlap::cli
