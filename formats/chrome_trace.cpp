#include "formats/chrome_trace.hpp"

#include "formats/json.hpp"
#include "model/steps.hpp"

namespace overlap::formats {

std::string to_chrome_trace(const CaseRecord& measured,
                            const std::vector<plan::Interval>& predicted) {
  Json events = Json::array();
  const auto add = [&](int process, const char* name,
                       const std::vector<plan::Interval>& intervals) {
    if (intervals.empty()) return;
    events.push_back(
        {{"name", "process_name"}, {"ph", "M"}, {"pid", process}, {"args", {{"name", name}}}});
    for (std::size_t i = 0; i < intervals.size(); ++i) {
      const model::Step& step = measured.outline.steps[i];
      events.push_back({{"name", model::step_names[step.kind]},
                        {"ph", "X"},
                        {"pid", process},
                        {"tid", step.stream + 1},
                        {"ts", intervals[i].start.count() * 1e6},
                        {"dur", (intervals[i].end - intervals[i].start).count() * 1e6},
                        {"args", {{"step", i}, {"bytes", model::bus_bytes(step).count()}}}});
    }
  };
  add(1, "predicted", predicted);
  add(2, "traced", measured.trace);
  return dump({{"traceEvents", events}}, 2);
}

}  // namespace overlap::formats
