#include "runtime/piece_copy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <utility>
#include <vector>

#include "runtime/gather.hpp"
#include "runtime/memory_cache.hpp"

namespace overlap::runtime {
namespace {

bool is_h2d(const PieceCopy& copy) { return copy.direction == plan::BusDirection::H2D; }

std::byte* host_array(const PieceCopy& copy) {
  return is_h2d(copy) ? const_cast<std::byte*>(copy.from) : copy.to;
}

std::byte* device_array(const PieceCopy& copy) {
  return is_h2d(copy) ? copy.to : const_cast<std::byte*>(copy.from);
}

std::size_t mean_size(const PieceCopy& copy) {
  return std::min(copy.list.bytes() / copy.list.runs(), Gather::largest_part);
}

/// Cuts the runs into parts for the kernel, and calls `visit(part)` for each.
template <class Visit>
void for_each_part(const PieceCopy& copy, const Visit& visit) {
  copy.list.for_each_run([&, h2d = is_h2d(copy)](CopyPiece run) {
    constexpr std::size_t most = Gather::largest_part;
    for (;; run = {run.to + most, run.from + most, run.size - most}) {
      visit(
          Gather::Part{h2d ? run.to : run.from, h2d ? run.from : run.to, std::min(run.size, most)});
      if (run.size <= most) break;
    }
  });
}

void copy_in_loop(const PieceCopy& copy, cudaStream_t stream) {
  copy.list.for_each_run([&](const CopyPiece& run) {
    memcpy_async(copy.direction,
                 {.to = copy.to + run.to, .from = copy.from + run.from, .width = run.size}, stream);
  });
}

void copy_in_batch([[maybe_unused]] const PieceCopy& copy, [[maybe_unused]] cudaStream_t stream) {
#if CUDART_VERSION >= 12080
  std::vector<void*> to;
  std::vector<void*> from;  // CUDA 12 takes no constant pointers
  std::vector<std::size_t> sizes;
  copy.list.for_each_run([&](const CopyPiece& run) {
    to.push_back(copy.to + run.to);
    from.push_back(const_cast<std::byte*>(copy.from + run.from));
    sizes.push_back(run.size);
  });
  cudaMemcpyAttributes in_order{.srcAccessOrder = cudaMemcpySrcAccessOrderStream};
  std::size_t first = 0;
#if CUDART_VERSION >= 13000
  OVERLAP_CUDA(cudaMemcpyBatchAsync(to.data(), from.data(), sizes.data(), sizes.size(), &in_order,
                                    &first, 1, stream));
#else
  std::size_t failed = 0;
  OVERLAP_CUDA(cudaMemcpyBatchAsync(to.data(), from.data(), sizes.data(), sizes.size(), &in_order,
                                    &first, 1, &failed, stream));
#endif
#else
  throw CudaError("cudaMemcpyBatchAsync needs CUDA 12.8");
#endif
}

void copy_by_kernel(const PieceCopy& copy, cudaStream_t stream) {
  void* mapped = nullptr;
  OVERLAP_CUDA(cudaHostGetDevicePointer(&mapped, host_array(copy), 0));
  const auto launch = [&](const Gather::Part* begin, const Gather::Part* end) {
    launch_gather({.direction = copy.direction,
                   .host = static_cast<std::byte*>(mapped),
                   .device = device_array(copy),
                   .parts = begin,
                   .count = static_cast<std::size_t>(end - begin),
                   .mean_size = mean_size(copy)},
                  stream);
  };

  const std::size_t most_parts = copy.list.runs() + copy.list.bytes() / Gather::largest_part;
  if (most_parts <= Gather::short_list) {
    std::array<Gather::Part, Gather::short_list> parts{};
    Gather::Part* next = parts.data();
    for_each_part(copy, [&](Gather::Part part) { *next++ = part; });
    return launch(parts.data(), next);
  }

  const PinnedPool::Loan block =
      MemoryCache::of_current_context().pinned.borrow(most_parts * sizeof(Gather::Part), stream);
  auto* const parts = reinterpret_cast<Gather::Part*>(block->memory.get());
  const Gather::Part* launched = parts;
  const auto launch_up_to = [&](const Gather::Part* end) {
    launch(std::exchange(launched, end), end);
    block->hold_for(stream);
  };
  // A kernel starts on the first eighth of a long list, and the host writes the rest meanwhile.
  constexpr std::size_t long_list = 8192;
  const Gather::Part* head_start =
      parts + (copy.list.runs() < long_list ? 0 : copy.list.runs() / 8);
  Gather::Part* next = parts;
  for_each_part(copy, [&](Gather::Part part) {
    *next++ = part;
    if (next == head_start) launch_up_to(next);
  });
  launch_up_to(next);
}

/// Moves parts through pinned blocks, so that the bus carries one block while the host's threads
/// fill or empty another, and the caller lists the parts of a third. A block holds the kernel's
/// list, then the threads' list, and then the parts' bytes.
class Packer {
 public:
  Packer(const PieceCopy& copy, cudaStream_t stream)
      : copy_(copy),
        stream_(stream),
        block_size_(
            std::clamp(std::bit_ceil(copy.list.bytes() / 8), (512_KiB).count(), (4_MiB).count())),
        most_parts_(
            round_up<std::size_t>(block_size_ / (mean_size(copy) + vector_size + entry_size), 16)) {
    open_block();
  }

  void add(Gather::Part part) {
    // A part gets the alignment that it has on the device, so that the kernel moves vectors.
    const std::size_t skew =
        reinterpret_cast<std::uintptr_t>(device_array(copy_) + part.on_device()) % vector_size;
    if (open_->count == most_parts_ || open_->used + skew + part.size() > block_size_) {
      close_block();
      open_block();
    }
    std::byte* const in_array = host_array(copy_) + part.on_host();
    part = {part.on_device(), open_->used + skew, part.size()};
    std::byte* const in_block = open_->block->memory.get() + part.on_host();
    open_->copies[open_->count] = is_h2d(copy_) ? Memcpy{in_block, in_array, part.size()}
                                                : Memcpy{in_array, in_block, part.size()};
    open_->parts[open_->count++] = part;
    open_->used += round_up<std::size_t>(skew + part.size(), vector_size);
  }

  void finish() {
    close_block();
    while (!parcels_.empty()) finish_oldest();
  }

 private:
  static constexpr std::size_t vector_size = 16;
  static constexpr std::size_t entry_size = sizeof(Gather::Part) + sizeof(Memcpy);
  /// An H2D copy waits for its stream only once it is this far ahead.
  static constexpr std::size_t most_held = (64_MiB).count();

  /// A block, and the parts that have been put in it.
  struct Parcel {
    Parcel(PinnedPool::Loan lent, std::size_t most_parts)
        : block(std::move(lent)),
          parts(reinterpret_cast<Gather::Part*>(block->memory.get())),
          copies(reinterpret_cast<Memcpy*>(parts + most_parts)),
          used(most_parts * entry_size) {}
    Parcel(const Parcel&) = delete;
    Parcel& operator=(const Parcel&) = delete;
    ~Parcel() { MemcpyThreadPool::get().finish(on_host); }

    PinnedPool::Loan block;
    Gather::Part* parts;
    Memcpy* copies;
    std::size_t used;
    std::size_t count = 0;
    MemcpyThreadPool::Ticket on_host;
  };

  void open_block() {
    open_ = &parcels_.emplace_back(pool_.borrow(block_size_, stream_, most_held / block_size_),
                                   most_parts_);
  }

  void close_block() {
    is_h2d(copy_) ? start_on_host(*open_) : start_on_bus(*open_);
    if (parcels_.size() > (is_h2d(copy_) ? 1 : 3)) finish_oldest();
  }

  void finish_oldest() {
    Parcel& parcel = parcels_.front();
    if (is_h2d(copy_)) {
      MemcpyThreadPool::get().finish(parcel.on_host);
      start_on_bus(parcel);
    } else {
      OVERLAP_CUDA(cudaEventSynchronize(parcel.block->passed.get()));
      start_on_host(parcel);
    }
    parcels_.pop_front();
  }

  void start_on_host(Parcel& parcel) const {
    parcel.on_host =
        MemcpyThreadPool::get().start({parcel.copies, parcel.count}, mean_size(copy_),
                                      is_h2d(copy_) ? Stores::Streaming : Stores::Cached);
  }

  void start_on_bus(const Parcel& parcel) const {
    launch_gather({.direction = copy_.direction,
                   .host = parcel.block->memory.get(),
                   .device = device_array(copy_),
                   .parts = parcel.parts,
                   .count = parcel.count,
                   .mean_size = mean_size(copy_)},
                  stream_);
    parcel.block->hold_for(stream_);
  }

  const PieceCopy& copy_;
  cudaStream_t stream_;
  std::size_t block_size_;
  std::size_t most_parts_;  // so many that the bytes start on a cache line
  PinnedPool& pool_ = MemoryCache::of_current_context().pinned;
  std::deque<Parcel> parcels_;
  Parcel* open_ = nullptr;  // the newest
};

void copy_packed(const PieceCopy& copy, cudaStream_t stream) {
  Packer packer{copy, stream};
  for_each_part(copy, [&](Gather::Part part) { packer.add(part); });
  packer.finish();
}

}  // namespace

bool has_batch_call(cudaStream_t stream) {
  constexpr int first_version = 12080;
  static const bool is_known = [] {
    int driver = 0;
    OVERLAP_CUDA(cudaDriverGetVersion(&driver));
    return std::min(driver, CUDART_VERSION) >= first_version;
  }();
  return is_known && stream != nullptr && stream != cudaStreamLegacy;
}

void enqueue_pieces(plan::Way way, const PieceCopy& copy, cudaStream_t stream) {
  if (copy.list.runs() == 0) return;
  switch (way) {
    case plan::Way::Loop: return copy_in_loop(copy, stream);
    case plan::Way::Batch: return copy_in_batch(copy, stream);
    case plan::Way::Gather: return copy_by_kernel(copy, stream);
    case plan::Way::Packed: return copy_packed(copy, stream);
  }
}

}  // namespace overlap::runtime
