#pragma once

#include "overlap/analysis/comparison.hpp"
#include "overlap/records/json.hpp"

namespace overlap {

/// A browser takes seconds to draw more, and each would be thinner than a pixel.
constexpr std::size_t max_timeline_steps = 2000;

/// All that the charts draw, of verified cases only. `Data` in page/page.js gives its shape.
Json chart_data(const ProfileRecord& profile, const BenchRecord& bench,
                const Comparison& comparison, std::string_view label);

}  // namespace overlap
