#pragma once

#include "analysis/comparison.hpp"
#include "plots/html.hpp"

// The report's words and tables. They can be read with no script and no network.

namespace overlap::plots {

Html answer_section(const analysis::Comparison& comparison);
Html cautions_section(const analysis::Comparison& comparison, const formats::BenchRecord& bench);
Html trust_section(const analysis::BothComparisons& both);
Html contention_section(const model::Profile& profile);
Html origin_section(const formats::Origin& profile, const formats::Origin& bench);

}  // namespace overlap::plots
