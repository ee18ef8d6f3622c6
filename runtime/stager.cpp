#include "runtime/stager.hpp"

#include <algorithm>

#include "runtime/memcpy_thread_pool.hpp"

namespace overlap::runtime {
namespace {

void enqueue_on_bus(const Memcpy2D& copy, cudaMemcpyKind kind, cudaStream_t stream) {
  const auto [to, to_pitch, from, from_pitch, width, height, is_for_gpu] = copy;
  OVERLAP_CUDA(
      height == 1 ? cudaMemcpyAsync(to, from, width, kind, stream)
                  : cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, stream));
}

}  // namespace

void Stager::enqueue(plan::BusDirection direction, std::byte* host, std::byte* device, Bytes width,
                     cudaStream_t stream, std::size_t rows, std::size_t pitch) {
  if (!width) return;
  const bool h2d = direction == plan::BusDirection::H2D;
  const Bytes part = std::max(width * rows / 2 + 1_B, least_part_);
  const std::size_t part_size = std::min(block_size_, round_up(part.count(), row_alignment));
  // A block takes several rows, packed, or some of one.
  const std::size_t rows_each = std::max<std::size_t>(1, part_size / width.count());
  for (std::size_t row = 0; row < rows; row += rows_each) {
    for (std::size_t column = 0; column < width.count(); column += part_size) {
      const std::size_t size = std::min(part_size, width.count() - column);
      const std::size_t height = std::min(rows_each, rows - row);
      const auto between = [=](std::byte* array, std::byte* block, bool to_block) {
        std::byte* const start = array + row * pitch + column;
        return to_block ? Memcpy2D{block, size, start, pitch, size, height, h2d}
                        : Memcpy2D{start, pitch, block, size, size, height};
      };
      const auto on_host = [=](std::byte* block) {
        MemcpyThreadPool::get().copy(between(host, block, h2d));
      };
      const auto on_bus = [&](std::byte* block, cudaStream_t its_stream) {
        enqueue_on_bus(between(device, block, !h2d),
                       h2d ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost, its_stream);
      };
      pass(direction, on_host, on_bus, stream);
    }
  }
  if (!h2d) end_d2h(stream);
}

void Stager::enqueue(const Append& append, std::byte* array, cudaStream_t stream) {
  const auto place_in = [size = block_size_](std::byte* block) {
    return reinterpret_cast<Range*>(block + size);
  };
  const auto on_host = [=](std::byte* block) {
    const Range place = *place_in(block);
    if (!place.empty())
      MemcpyThreadPool::get().copy(
          {.to = array + place.begin, .from = block, .width = place.size()});
  };
  for (std::size_t first = 0; first < std::min(append.most, append.capacity);
       first += block_size_) {
    const auto on_bus = [&](std::byte* block, cudaStream_t its_stream) {
      launch_append_part(append, {first, first + block_size_}, block, place_in(block), its_stream);
    };
    pass(plan::BusDirection::D2H, on_host, on_bus, stream);
  }
  end_d2h(stream);
}

}  // namespace overlap::runtime
