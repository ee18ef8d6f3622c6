#include "plan/plan.hpp"

#include <algorithm>
#include <numeric>

namespace overlap::plan {

Bytes Plan::device_memory() const {
  return scratch + (arena ? arena : std::reduce(device_sizes.begin(), device_sizes.end()));
}

BufferSet never_crossing(std::span<const Buffer> buffers) {
  BufferSet set;
  for (BufferId id = 0; id < buffers.size(); ++id) set[id] = buffers[id].never_crosses();
  return set;
}

void Dependencies::add(const Ordering& ordering) {
  streams = std::max(streams, ordering.stream + 1);
  for (const OperationId awaited : ordering.waits) signals.at(awaited) = true;

  // There is at most one sink a stream, so this walk is short.
  for (std::size_t i = sinks.size(); i-- > 0;) {
    if (sink_streams_[i] != ordering.stream && !signals[sinks[i]]) continue;
    sinks.erase(sinks.begin() + static_cast<std::ptrdiff_t>(i));
    sink_streams_.erase(sink_streams_.begin() + static_cast<std::ptrdiff_t>(i));
  }
  sinks.push_back(signals.size());
  sink_streams_.push_back(ordering.stream);
  signals.push_back(false);
}

}  // namespace overlap::plan
