#include "plots/report.hpp"

#include "formats/embed.hpp"
#include "plots/chart_data.hpp"
#include "plots/sections.hpp"

OVERLAP_EMBED(page_html, OVERLAP_PAGE)

namespace overlap::plots {

std::string_view report_network_notice() {
  if constexpr (OVERLAP_VEGA_EMBEDDED) return {};
  return "This build of overlap could not fetch Vega with npm, so the report links it, and its "
         "charts need a network.";
}

std::string report_page(const formats::ProfileRecord& profile, const formats::BenchRecord& bench,
                        const analysis::BothComparisons& both, std::string_view label) {
  const analysis::Comparison& comparison = both.shown();
  return fill(page_html(), {{"gpu", Html::text(bench.origin.machine.gpu)},
                            {"label", Html::text(label)},
                            {"answer", answer_section(comparison)},
                            {"cautions", cautions_section(comparison, bench)},
                            {"trust", trust_section(both)},
                            {"contention", contention_section(profile.profile)},
                            {"origin", origin_section(profile.origin, bench.origin)},
                            {"network", Html::text(report_network_notice())},
                            {"data", Html::script_data(formats::dump(
                                         chart_data(profile, bench, comparison, label), 0))}});
}

}  // namespace overlap::plots
