#pragma once

#include "overlap/model/assumed.hpp"
#include "overlap/model/outline.hpp"
#include "overlap/plan/sketch.hpp"
#include "overlap/strategies/strategy.hpp"

namespace overlap::test {

/// No fixed costs, and directions that do not disturb each other.
inline Profile ideal_bus(Rate in, Rate out, DeviceClass device = DeviceClass::TwoEngines) {
  return assume_profile({.in = in, .out = out, .latency = Seconds{}, .device_class = device})
      .profile;
}

inline Sketch in_and_out(Bytes in, Bytes out, Memory memory = Memory::Pinned) {
  return Sketch{{{.name = "in", .size = in, .direction = Direction::In, .memory = memory},
                 {.name = "out", .size = out, .direction = Direction::Out, .memory = memory}}};
}

inline Outline outline_of(const Workload& workload, Seconds kernel, Strategy strategy,
                          const PlanOptions& options = {}) {
  const Plan plan = make_plan(strategy, workload, options);
  return outline(workload, plan, share_out(workload, plan, kernel));
}

}  // namespace overlap::test
