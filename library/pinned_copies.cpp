#include "library/pinned_copies.hpp"

#include <utility>

#include "runtime/run_plan.hpp"

namespace overlap::library {
namespace {

Seconds copy_all(std::span<const runtime::Memcpy2D> copies) {
  if (copies.empty()) return {};
  const auto copy = [&] {
    for (const runtime::Memcpy2D& each : copies) runtime::MemcpyThreadPool::get().copy(each);
  };
  return runtime::time_on_host(copy, [] {}).total;
}

}  // namespace

PinnedCopies::PinnedCopies(Arrays& arrays, Locations& locations) {
  Bytes total;
  for (const Buffer& buffer : locations.buffers) {
    if (buffer.writes == Writes::Appended) return;  // only the device knows how much to deliver
    total += buffer.never_crosses() ? Bytes{} : buffer.allocation();
  }
  if (total > small_job) return;

  std::vector<runtime::Memcpy2D> inputs;
  std::size_t used = 0;
  for (BufferId id = 0; id < locations.buffers.size(); ++id) {
    Buffer& buffer = locations.buffers[id];
    if (buffer.memory != Memory::Staged) continue;
    if (!block_) block_ = runtime::MemoryCache::of_current_context().staging_block();
    std::byte* const copy = block_->memory.get() + used;
    std::byte* const own = std::exchange(arrays.addresses[id], copy);
    used += round_up(buffer.allocation().count(), row_alignment);
    buffer.memory = Memory::Pinned;
    const std::size_t pitch = buffer.pitch();
    if (buffer.is_input())
      inputs.push_back({copy, pitch, own, pitch, buffer.row_bytes, buffer.rows});
    if (buffer.is_output())
      outputs_.push_back({own, pitch, copy, pitch, buffer.row_bytes, buffer.rows});
  }
  time_ = copy_all(inputs);
}

Seconds PinnedCopies::deliver() const { return time_ + copy_all(outputs_); }

}  // namespace overlap::library
