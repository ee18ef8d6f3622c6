#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "overlap/plan/units.hpp"

namespace overlap::model {

/// The times of the smallest operations. Measured with and without the recorder, they give its
/// cost.
struct CallCosts {
  // The host's time in a call.
  Seconds copy_call{};
  Seconds
      pageable_call{};  // cudaMemcpy, which waits until the last one has left the driver's buffer
  Seconds launch_call{};
  Seconds graph_node{};  // in a graph's launch, for each of its kernels
  Seconds event_call{};
  // The GPU's time for each of many in a row.
  Seconds copy_period{};
  Seconds launch_period{};
  // From the call until a sync returns.
  Seconds copy_round_trip{};
  Seconds launch_round_trip{};
};

inline constexpr auto call_cost_fields =
    std::to_array<std::pair<std::string_view, Seconds CallCosts::*>>(
        {{"copy_call_s", &CallCosts::copy_call},
         {"pageable_call_s", &CallCosts::pageable_call},
         {"launch_call_s", &CallCosts::launch_call},
         {"graph_node_s", &CallCosts::graph_node},
         {"event_call_s", &CallCosts::event_call},
         {"copy_period_s", &CallCosts::copy_period},
         {"launch_period_s", &CallCosts::launch_period},
         {"copy_round_trip_s", &CallCosts::copy_round_trip},
         {"launch_round_trip_s", &CallCosts::launch_round_trip}});

}  // namespace overlap::model
