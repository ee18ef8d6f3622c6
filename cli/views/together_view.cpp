#include <fmt/format.h>

#include "cli/views/advice_view.hpp"
#include "formats/quantity.hpp"
#include "plots/advice_file.hpp"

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

View together_view(const std::vector<std::string>& sources, const traces::AdviceQuestion& question,
                   std::size_t gpus) {
  traces::require_count_together(sources.size());
  std::vector<traces::Tenant> tenants;
  std::vector<View> each;
  each.reserve(sources.size());
  for (const std::string& source : sources)
    each.push_back(advice_view(plots::AdvisedFile{source, question, &tenants}.answer, source));
  const traces::TogetherAnswer answer = traces::predict_together(tenants, gpus);

  Json data = advice_view(each).data;
  std::vector<std::string> assumptions = answer.assumptions;
  for (const Json& of_first : data["traces"][0]["assumptions"]) assumptions.push_back(of_first);
  std::vector<std::string> warnings = answer.warnings;
  for (const Json& trace : data["traces"]) {
    for (const Json& warning : trace["warnings"]) warnings.push_back(warning);
  }
  data.update({{"together_s", to_json_value(answer.together.total())},
               {"in_turn_s", to_json_value(answer.in_turn)},
               {"programs", Json::array()},
               {"assumptions", assumptions},
               {"warnings", warnings}});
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
      fmt::format("{}\n\n{}\nThe bus: {}.\n{}", headline(answer), table.text(),
                  printable(data["traces"][0]["bus"].get<std::string>()), bullets(assumptions));
  return {text, std::move(data), "programs"};
}

}  // namespace overlap::cli
