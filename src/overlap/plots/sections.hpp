#pragma once

#include "overlap/analysis/comparison.hpp"
#include "overlap/plots/html.hpp"

// The report's words and tables. They can be read with no script and no network.

namespace overlap {

Html answer_section(const Comparison& comparison);
Html cautions_section(const Comparison& comparison, const BenchRecord& bench);
Html trust_section(const Comparison& comparison);
Html contention_section(const Profile& profile);
Html origin_section(const Origin& profile, const Origin& bench);

}  // namespace overlap
