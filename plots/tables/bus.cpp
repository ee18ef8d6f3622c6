#include <algorithm>

#include <fmt/format.h>

#include "model/refresh.hpp"
#include "model/stand_ins.hpp"
#include "plots/markup.hpp"
#include "plots/tables/tables.hpp"

namespace overlap::plots {
namespace {

std::string in_gigabytes(Rate rate) { return fmt::format("{:.1f}", rate / 1_GBps); }

}  // namespace

Html contention_table(const model::Profile& profile) {
  std::vector<std::string> headings{"GB/s of", ">alone"};
  Html rows;
  for (const model::Path path : model::path_names.values()) {
    headings.push_back(fmt::format(">beside {}", model::path_words[path]));
    Html cells = tag("th", model::path_words[path]) + number(in_gigabytes(profile.alone(path)));
    for (const model::Path other : model::path_names.values()) {
      if (const auto word = model::stand_in_word(profile, path, other)) {
        cells += number(*word);
        continue;
      }
      const Rate rate = profile.paths[path].beside[other];
      const double lost = std::clamp(1 - rate / profile.alone(path), 0.0, 1.0);
      cells += tag(fmt::format("td class='number contended' style='--lost: {:.2f}'", lost),
                   other == path ? "" : in_gigabytes(rate));
    }
    rows += row(cells);
  }
  return table(headings, rows);
}

Html probes_table(const model::Profile& profile) {
  const model::HostFigures host = model::host_figures(profile);
  Html rows;
  const auto add = [&](model::Path in, model::Path out, std::optional<model::Duplex> alone,
                       std::optional<model::Duplex> both) {
    if (!alone) return;
    for (const auto& [path, rate] :
         {std::pair{in, &model::Duplex::h2d}, std::pair{out, &model::Duplex::d2h}}) {
      const std::string together = !both ? "no figure"
                                   : model::ran_in_turn(*alone, *both)
                                       ? std::string{model::in_turn_word}
                                       : in_gigabytes(*both.*rate);
      rows += row(tag("th", model::path_words[path]) + number(in_gigabytes(*alone.*rate)) +
                  number(together));
    }
  };
  add(model::Path::H2D, model::Path::D2H, host.copies, host.two_way);
  add(model::Path::MappedRead, model::Path::MappedWrite, host.mapped, host.mapped_two_way);
  return table({"GB/s of", ">alone", ">both ways at once"}, rows);
}

}  // namespace overlap::plots
