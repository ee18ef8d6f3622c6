// A bench file holds tens of thousands of steps, so each is a short list rather than an object:
//   [kind, stream, waits, bytes, rows = 1, memory = "pinned"]
//   [kind, stream, waits, ns alone, share, extra ns to enqueue, mapped traffic if there is any]

#include <cmath>
#include <utility>

#include "formats/parts_json.hpp"
#include "strategies/strategy.hpp"

namespace overlap::formats {
namespace {

constexpr Names<model::StepKind, 3> kind_names{"step", {"in", "out", "run"}};

Json traffic_json(const Traffic& traffic) {
  return {traffic.aligned.count(), traffic.misaligned.count(), traffic.gathers};
}

Traffic read_traffic(const Field& field) {
  return {field[0].bytes(), field[1].bytes(), field[2].bytes().count()};
}

double thousandths(double value) { return std::ceil(value * 1000) / 1000; }

/// Trailing defaults are left out.
std::ptrdiff_t mapped_length(const model::Step& step) {
  if (step.narrow_batches > 0) return 10;
  if (step.load_batches > 1 || (step.round_trips > 1 && step.blocks_per_sm > 0)) return 9;
  if (step.idle > 0) return 8;
  return step.blocks_per_sm > 0 || step.queued_lines > 0 ? 7 : 5;
}

Json mapped_json(const model::Step& step) {
  Json list =
      Json::array({traffic_json(step.loads), traffic_json(step.stores), thousandths(step.waves),
                   step.high_occupancy, step.round_trips, thousandths(step.blocks_per_sm),
                   std::llround(step.queued_lines), thousandths(step.idle), step.load_batches,
                   thousandths(step.narrow_batches)});
  list.erase(list.begin() + mapped_length(step), list.end());
  return list;
}

Json step_json(const model::Step& step) {
  Json list = Json::array({kind_names[step.kind], step.stream, step.waits});
  const auto append = [&](const auto&... values) { (list.push_back(values), ...); };
  if (step.kind == model::StepKind::Launch) {
    append(nanoseconds(step.alone), thousandths(step.share), nanoseconds(step.extra_enqueue));
    const bool mapped = step.loads || step.stores;
    if (mapped || step.grid.thin()) append(mapped ? mapped_json(step) : Json{});
    if (step.grid.thin()) {
      append(Json{step.grid.blocks, step.grid.multiprocessors, nanoseconds(step.block_time)});
    }
  } else {
    append(step.bytes.count());
    if (step.rows > 1 || step.memory != Memory::Pinned) append(step.rows);
    if (step.memory != Memory::Pinned) append(strategies::memory_names[step.memory]);
  }
  return list;
}

void read_mapped(const Field& list, model::Step& step) {
  const std::size_t length = list.raw().size();
  step.loads = read_traffic(list[0]);
  step.stores = read_traffic(list[1]);
  step.waves = list[2].number(0, 1e18);
  step.high_occupancy = list[3].flag();
  step.round_trips = list[4].whole(0, 1'000'000);
  if (length > 5) {
    step.blocks_per_sm = list[5].number(0, 1e18);
    step.queued_lines = list[6].number(0, 1e18);
  }
  if (length > 7) step.idle = list[7].number(0, 1);
  if (length > 8) {
    step.load_batches = list[8].whole(1, 1'000'000);
  } else if (step.round_trips > 1 && step.blocks_per_sm > 0) {
    // Such a list is of a synthetic launch, and gives its batches as round trips.
    std::swap(step.round_trips, step.load_batches);
  }
  if (length > 9) step.narrow_batches = list[9].number(0, 1'000'000);
}

void read_thin(const Field& list, model::Step& step) {
  constexpr std::size_t most_multiprocessors = 4096;
  step.grid.multiprocessors = list[1].whole(1, most_multiprocessors);
  step.grid.blocks = list[0].whole(1, step.grid.multiprocessors);
  step.block_time = list[2].nanoseconds(0);
}

model::Step read_step(const Field& field, plan::OperationId id) {
  model::Step step{{field[1].whole(0, strategies::max_streams - 1), {}},
                   field[0].one_of(kind_names)};
  for (const Field& awaited : field[2].items()) {
    if (id == 0) awaited.refuse("waits, but no step comes before it");
    step.waits.push_back(awaited.whole(0, id - 1));
  }
  const std::size_t length = field.raw().size();
  if (step.kind == model::StepKind::Launch) {
    step.alone = field[3].nanoseconds(0);
    step.share = field[4].number(1e-3, 1);
    step.extra_enqueue = field[5].nanoseconds(-1e9);
    if (length > 6 && !field[6].raw().is_null()) read_mapped(field[6], step);
    if (length > 7) read_thin(field[7], step);
  } else {
    step.bytes = field[3].bytes(1);
    if (length > 4) step.rows = field[4].whole(1, step.bytes.count());
    if (length > 5) step.memory = field[5].one_of(strategies::memory_names);
  }
  return step;
}

}  // namespace

Json steps_json(const std::vector<model::Step>& steps) {
  Json list = Json::array();
  for (const model::Step& step : steps) list.push_back(step_json(step));
  return list;
}

std::vector<model::Step> read_steps(const Field& field) {
  std::vector<model::Step> steps;
  bool launches = false;
  for (const Field& item : field.items()) {
    launches |= steps.emplace_back(read_step(item, steps.size())).kind == model::StepKind::Launch;
  }
  if (!launches) field.refuse("has no launch");
  return steps;
}

}  // namespace overlap::formats
