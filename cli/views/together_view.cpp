#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/views/advice_view.hpp"
#include "formats/quantity.hpp"

namespace overlap::cli {
namespace {

using formats::format_time;
using formats::to_json_value;

std::string headline(const traces::TogetherAnswer& answer) {
  const Seconds total = answer.together.total();
  const double gain = answer.in_turn / total;
  return fmt::format("Together they take {}, against {} in turn: {}.", format_time(total),
                     format_time(answer.in_turn),
                     gain > 1.02   ? fmt::format("{:.2f} x as fast", gain)
                     : gain < 0.98 ? fmt::format("{:.2f} x as long", 1 / gain)
                                   : "about the same");
}

}  // namespace

View together_view(View each, const traces::TogetherAnswer& answer) {
  Json data = std::move(each.data);
  std::vector<std::string> assumptions = answer.assumptions;
  for (const Json& of_first : data["traces"][0]["assumptions"]) assumptions.push_back(of_first);
  data.update({{"together_s", to_json_value(answer.together.total())},
               {"in_turn_s", to_json_value(answer.in_turn)},
               {"programs", Json::array()},
               {"assumptions", assumptions},
               {"warnings", answer.warnings}});
  Table table{{">GPU", "program", ">alone", ">together", ">slowdown"}};
  for (std::size_t gpu = 0; gpu < answer.together.groups.size(); ++gpu) {
    for (const std::size_t program : answer.together.groups[gpu]) {
      const Seconds alone = answer.alone[program];
      const Seconds time = answer.together.times[program];
      Json& trace = data["traces"][program];
      trace["together_s"] = to_json_value(time);
      data["programs"][program] = {{"trace", trace["trace"]},
                                   {"gpu", gpu},
                                   {"alone_s", to_json_value(alone)},
                                   {"together_s", to_json_value(time)}};
      table.add({std::to_string(gpu), trace["trace"].get<std::string>(), format_time(alone),
                 format_time(time), fmt::format("{:.2f} x", time / alone)});
    }
  }
  const std::string text =
      fmt::format("{}\n\n{}\nThe bus: {}.\n  - {}\n", headline(answer), table.text(),
                  data["traces"][0]["bus"].get<std::string>(), fmt::join(assumptions, "\n  - "));
  return {text, std::move(data), "programs"};
}

}  // namespace overlap::cli
