#include "plots/advice_page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/embed.hpp"
#include "formats/quantity.hpp"
#include "plots/markup.hpp"
#include "plots/timeline_svg.hpp"
#include "traces/advice/perfetto.hpp"
#include "traces/advice/words.hpp"

OVERLAP_EMBED(advice_html, OVERLAP_ADVICE_PAGE)

namespace overlap::plots {
namespace {

using formats::format_time;
using traces::Advice;
using traces::TraceAnswer;

Html items(const std::vector<std::string>& lines) {
  Html list;
  for (const std::string& line : lines) list += tag("li", line);
  return Html::element("ul", list);
}

Html advice_section(const TraceAnswer& answer) {
  const auto advice_row = [&](const Advice& advice, const std::vector<std::string>& notes) {
    return row(Html::element("td class=change", tag("b", advice.summary) + items(notes)) +
               Html::element("td class=number",
                             tag("b", format_time(advice.predicted)) +
                                 tag("div class=aside", traces::range_of_time(advice, answer))) +
               tag("td class=change", fmt::format("{:.70}", fmt::join(advice.sites, ", "))));
  };
  const auto titled = [](std::string_view title, const Html& rows) {
    return table({std::string{title}, ">predicted", "where"}, rows);
  };
  Html advised;
  Html useless;
  for (const Advice& advice : traces::shown_advice(answer))
    advised += advice_row(advice, traces::conditions_of(advice));
  for (const Advice& advice : answer.no_gain)
    useless += advice_row(advice, {traces::verdict_on(advice, answer)});
  Html section;
  for (const std::string& warning : answer.warnings)
    section += tag("p", "Note that " + warning + ".");
  section += answer.advice.empty() ? tag("p class=gain", traces::nothing_to_gain(answer))
                                   : titled("worth doing", advised);
  if (!answer.no_gain.empty()) section += titled("not worth doing", useless);
  if (answer.suspected)
    section += titled("only suspected",
                      advice_row(*answer.suspected, traces::conditions_of(*answer.suspected)));
  Html refused;
  for (const auto& [change, reason, sites] : answer.ruled_out) {
    refused += row(tag("td", traces::change_names[change]) + tag("td class=change", reason) +
                   tag("td class=change", fmt::format("{:.70}", fmt::join(sites, ", "))));
  }
  if (!answer.ruled_out.empty()) section += table({"ruled out", "why", "where"}, refused);
  return section;
}

/// Both on one scale. The close-up is of the middle of each, and holds a few copies.
Html timelines_section(const TraceAnswer& answer, const std::vector<std::string>& texts) {
  const auto pair = [&](const auto& part_of) {
    return tag("h3", "recorded") + timeline_svg(answer.before, part_of(answer.before), texts) +
           tag("h3", traces::title_of_prediction(answer)) +
           timeline_svg(answer.after, part_of(answer.after), texts);
  };
  const Seconds length = std::max(answer.before.length, answer.after.length);
  Html section = Html::element(
      "figure", pair([&](const traces::Picture&) { return plan::Interval{{}, length}; }));
  if (answer.shows_part)
    section +=
        tag("p class=aside", "The trace is long, so this is the part of it with the most to gain.");
  std::size_t bars = 0;
  for (const traces::Track& track : answer.before.tracks) bars = std::max(bars, track.bars.size());
  if (bars < 60) return section;
  const Seconds width =
      length *
      std::clamp(12.0 / static_cast<double>(answer.h2d.count + answer.d2h.count + 1), 0.002, 0.2);
  return section + tag("h2", "Close-up") +
         Html::element("figure", pair([&](const traces::Picture& picture) {
                         const Seconds start = std::max(Seconds{}, (picture.length - width) / 2);
                         return plan::Interval{start, start + width};
                       }));
}

Html spent_section(const TraceAnswer& answer) {
  Html uses;
  for (const traces::Use use : traces::use_names.values()) {
    const Seconds time = answer.spent[static_cast<std::size_t>(use)];
    uses +=
        row(Html::element("td", tag(fmt::format("span class='strategy {}'", traces::use_names[use]),
                                    traces::use_words[use])) +
            number(format_time(time)) +
            number(fmt::format("{:.1f}%", time > Seconds{} ? 100 * (time / answer.replayed) : 0)));
  }
  Html kernels;
  for (const auto& [name, count, time] : answer.longest_kernels)
    kernels += row(tag("td class=change", fmt::format("{:.200}", name)) +
                   number(std::to_string(count)) + number(format_time(time)));
  return table({"", ">time", ">share"}, uses) +
         (answer.kernels == 0 ? Html{}
                              : table({"the longest kernels", ">launches", ">time"}, kernels));
}

Html fixes_section(const TraceAnswer& answer) {
  Html section;
  for (const traces::Recipe& recipe : traces::recipes_of(answer)) {
    section += tag("h2", recipe.title);
    for (const traces::Instruction& edit : recipe.edits) {
      section += tag("p", traces::heading_of(edit) + (edit.code.empty() ? ", as above." : ":"));
      for (const std::string& passage : edit.code) section += tag("pre", passage);
    }
  }
  return section;
}

}  // namespace

std::string advice_page(const TraceAnswer& answer, const std::string& source,
                        const std::vector<std::string>& texts) {
  return Html::filled(advice_html(),
                      {{"source", Html::text(source)},
                       {"headline", Html::text(traces::headline(answer))},
                       {"advice", advice_section(answer)},
                       {"timelines", timelines_section(answer, texts)},
                       {"spent", spent_section(answer)},
                       {"fixes", fixes_section(answer)},
                       {"bus", Html::text(answer.bus)},
                       {"assumptions", items(answer.assumptions)},
                       {"perfetto", Html::script_data(traces::to_perfetto(answer, texts))}})
      .markup();
}

}  // namespace overlap::plots
