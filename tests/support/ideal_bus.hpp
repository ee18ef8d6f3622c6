#pragma once

#include "model/assumed.hpp"
#include "model/outline.hpp"
#include "plan/sketch.hpp"
#include "strategies/strategy.hpp"

namespace overlap::test {

/// No fixed costs, and directions that do not disturb each other.
inline model::Profile ideal_bus(Rate in, Rate out,
                                model::DeviceClass device = model::DeviceClass::TwoEngines) {
  return model::assume_profile(
             {.h2d = in, .d2h = out, .latency = Seconds{}, .device_class = device})
      .profile;
}

inline plan::Sketch in_and_out(Bytes in, Bytes out, Memory memory = Memory::Pinned) {
  return plan::Sketch{
      {{.name = "in", .size = in, .direction = Direction::In, .memory = memory},
       {.name = "out", .size = out, .direction = Direction::Out, .memory = memory}}};
}

inline model::Outline outline_of(const Workload& workload, Seconds kernel, Strategy strategy,
                                 const strategies::PlanOptions& options = {}) {
  const plan::Plan plan = strategies::make_plan(strategy, workload, options);
  return model::outline(workload, plan, model::share_out(workload, plan, kernel));
}

}  // namespace overlap::test
