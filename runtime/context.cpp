#include "runtime/context.hpp"

namespace overlap::runtime {

Contexts::Contexts(const Problem& problem, const Arrays& host, const plan::Plan& room,
                   std::span<const int> gpus, StreamPools& streams) {
  for (const int gpu : gpus) {
    const DeviceGuard current{gpu};
    contexts_.push_back({launchers_.emplace_back(problem.launcher()),
                         buffers_.emplace_back(host, room), streams[gpu], gpu});
  }
}

void Contexts::bind(std::span<std::byte* const> addresses) {
  for (std::size_t i = 0; i < contexts_.size(); ++i) {
    const DeviceGuard current{contexts_[i].gpu};
    buffers_[i].bind(addresses);
  }
}

void Contexts::poison() const {
  for (std::size_t i = 0; i < contexts_.size(); ++i) {
    const DeviceGuard current{contexts_[i].gpu};
    buffers_[i].poison();
  }
}

}  // namespace overlap::runtime
