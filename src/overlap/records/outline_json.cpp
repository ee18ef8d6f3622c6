// A bench file holds tens of thousands of steps, so each is a short list rather than an object:
//   [kind, stream, waits, bytes, rows = 1, pageable = false]
//   [kind, stream, waits, nanoseconds alone, share, rounds = 0, loads = none, stores = none]

#include <cmath>

#include "overlap/records/parts_json.hpp"
#include "overlap/strategies/strategy.hpp"

namespace overlap {
namespace {

constexpr Names<StepKind, 3> kind_names{"step", {"in", "out", "run"}};

Json traffic_json(const Traffic& traffic) {
  return {traffic.aligned.count(), traffic.misaligned.count(), traffic.gathers};
}

Traffic read_traffic(const Field& field) {
  return {field[0].bytes(), field[1].bytes(), field[2].bytes().count()};
}

double thousandths(double value) { return std::ceil(value * 1000) / 1000; }

Json step_json(const Step& step) {
  Json list = Json::array({kind_names[step.kind], step.stream, step.waits});
  const auto append = [&](const auto&... values) { (list.push_back(values), ...); };
  if (step.kind == StepKind::Launch) {
    append(std::llround(step.alone.count() * 1e9), thousandths(step.share));
    if (step.loads || step.stores) {
      append(thousandths(step.rounds), traffic_json(step.loads), traffic_json(step.stores));
    }
  } else {
    append(step.bytes.count());
    if (step.rows > 1 || step.pageable) append(step.rows);
    if (step.pageable) append(true);
  }
  return list;
}

Step read_step(const Field& field, OperationId id) {
  Step step{{field[1].whole(0, max_streams - 1), {}}, field[0].one_of(kind_names)};
  for (const Field& awaited : field[2].items()) {
    if (id == 0) awaited.refuse("waits, but no step comes before it");
    step.waits.push_back(awaited.whole(0, id - 1));
  }
  const std::size_t length = field.raw().size();
  if (step.kind == StepKind::Launch) {
    step.alone = Seconds{field[3].number(0, 1e18) / 1e9};
    step.share = field[4].number(1e-3, 1);
    if (length == 5) return step;
    step.rounds = field[5].number(0, 1e18);
    step.loads = read_traffic(field[6]);
    step.stores = read_traffic(field[7]);
  } else {
    step.bytes = field[3].bytes(1);
    if (length > 4) step.rows = field[4].whole(1, step.bytes.count());
    if (length > 5) step.pageable = field[5].flag();
  }
  return step;
}

}  // namespace

Json steps_json(const std::vector<Step>& steps) {
  Json list = Json::array();
  for (const Step& step : steps) list.push_back(step_json(step));
  return list;
}

std::vector<Step> read_steps(const Field& field) {
  std::vector<Step> steps;
  bool launches = false;
  for (const Field& item : field.items()) {
    launches |= steps.emplace_back(read_step(item, steps.size())).kind == StepKind::Launch;
  }
  if (!launches) field.refuse("has no launch");
  return steps;
}

}  // namespace overlap
