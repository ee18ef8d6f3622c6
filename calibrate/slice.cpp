#include "calibrate/slice.hpp"

#include <algorithm>
#include <utility>

#include "model/profile.hpp"
#include "plan/statistics.hpp"
#include "runtime/delay.hpp"
#include "runtime/kernel_timer.hpp"

namespace overlap::calibrate {

namespace {

void copy_range(std::byte* to, const std::byte* from, Range bytes, cudaStream_t stream) {
  OVERLAP_CUDA(cudaMemcpyAsync(to, from, bytes.size(), cudaMemcpyDefault, stream));
}

}  // namespace

OtherTraffic::OtherTraffic(Bytes volume) : size_(std::min(volume, model::bus_check_size)) {
  if (!size_) return;
  host_ = runtime::allocate_pinned(size_);
  device_ = runtime::allocate_device(size_);
}

void OtherTraffic::enqueue(cudaStream_t stream) const {
  if (size_) copy_range(host_.get(), device_.get(), {0, size_.count()}, stream);
}

Slice::Slice(const Workload& workload, runtime::Context context, Launch launch,
             const Arrays& device, BufferSet written, const OtherTraffic& rest)
    : context_(context),
      launch_(std::move(launch)),
      footprint_(workload.footprint(launch_)),
      device_(device),
      written_(written),
      rest_(rest) {
  for (const auto* accesses : {&footprint_.reads, &footprint_.writes}) {
    for (const auto& [id, region, traffic] : *accesses) {
      if (region.empty()) continue;
      Part& part = parts_[id];
      const Buffer& buffer = workload.buffers()[id];
      const std::size_t first = buffer.offset_of(region);
      part.bytes = hull(part.bytes, {first, first + buffer.run_length(region).count()});
      part.is_read |= accesses == &footprint_.reads;
    }
  }
  for (auto& [id, part] : parts_) {
    if (!part.is_read || std::ranges::count(footprint_.writes, id, &Access::buffer) == 0) continue;
    part.original = runtime::allocate_device(Bytes{part.bytes.size()});
    copy_range(part.original.get(), device_.addresses[id] + part.bytes.begin, part.bytes,
               context_.streams[0]);
  }
}

Slice::Times Slice::time(BufferSet mapped) {
  cudaStream_t stream = context_.streams[0];
  const auto time_on = [&](const Arrays& arrays) {
    return repeat(arrays, [&] {
      return runtime::time_on_device(stream, [&] { context_.launcher(launch_, arrays, stream); });
    });
  };
  const Arrays arrays = arrays_with(mapped);
  return {time_on(device_), time_on(arrays)};
}

Seconds Slice::delay_of_copy(BufferSet mapped, Bytes size) {
  cudaStream_t stream = context_.streams[0];
  cudaStream_t beside = context_.streams[1];
  const Arrays arrays = arrays_with(mapped);
  const runtime::PinnedMemory source = runtime::allocate_pinned(size);
  const runtime::DeviceMemory target = runtime::allocate_device(size);
  const runtime::Event gate = runtime::make_event();
  const runtime::Event start = runtime::make_timing_event();
  const runtime::Event end = runtime::make_timing_event();
  // Takes the memory out of the cache of the core that cleared it.
  copy_range(source.get(), target.get(), {0, size.count()}, stream);

  // A copy's set-up would wait behind the kernel's stores, so the copy starts first.
  constexpr Seconds lead = std::chrono::microseconds{8};
  Seconds launch_time{};
  const auto time_copy = [&](bool with_launch) {
    return repeat(arrays, [&] {
      launch_time = runtime::time_on_device(stream, [&] {
        OVERLAP_CUDA(cudaEventRecord(gate.get(), stream));
        OVERLAP_CUDA(cudaStreamWaitEvent(beside, gate.get()));
        OVERLAP_CUDA(cudaEventRecord(start.get(), beside));
        copy_range(target.get(), source.get(), {0, size.count()}, beside);
        OVERLAP_CUDA(cudaEventRecord(end.get(), beside));
        runtime::launch_delay(stream, lead);
        if (with_launch) context_.launcher(launch_, arrays, stream);
      });
      OVERLAP_CUDA(cudaStreamSynchronize(beside));
      return runtime::elapsed(start, end);
    });
  };
  const Seconds alone = time_copy(false);
  const Seconds slowed = time_copy(true);
  return std::max(Seconds{}, slowed - alone) * std::max(1.0, launch_time / slowed);
}

Arrays Slice::arrays_with(BufferSet mapped) {
  launch_.mapped = mapped;
  Arrays arrays = device_;
  for (const auto& [id, part] : parts_) {
    if (mapped[id]) arrays.addresses[id] = mapped_address(id);
  }
  return arrays;
}

std::byte* Slice::mapped_address(BufferId id) {
  std::byte* const own = context_.memory.mapped[id];
  if (!written_[id]) return own;
  Part& part = parts_.at(id);
  // The copy lies within its cache lines as the user's memory does.
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(own + part.bytes.begin) % row_alignment;
  if (!part.copy) {
    part.copy = runtime::allocate_pinned(Bytes{skew + part.bytes.size()});
    if (part.is_read) {
      copy_range(part.copy.get() + skew, device_.addresses[id] + part.bytes.begin, part.bytes,
                 context_.streams[0]);
    }
  }
  return part.copy.get() + skew - part.bytes.begin;
}

void Slice::restore(const Arrays& arrays) const {
  for (const auto& [id, part] : parts_) {
    if (!part.original) continue;
    copy_range(arrays.addresses[id] + part.bytes.begin, part.original.get(), part.bytes,
               context_.streams[0]);
  }
}

Seconds Slice::repeat(const Arrays& arrays, const std::function<Seconds()>& sample) const {
  std::vector<Seconds> samples(4);
  for (Seconds& time : samples) {
    if (&arrays != &device_) {
      restore(arrays);
      rest_.enqueue(context_.streams[0]);
    }
    time = sample();
    restore(device_);
  }
  OVERLAP_CUDA(cudaStreamSynchronize(context_.streams[0]));
  samples.erase(samples.begin());  // which warmed up
  return plan::Spread::of(samples).median;
}

}  // namespace overlap::calibrate
