#pragma once

#include <functional>
#include <map>
#include <optional>

#include "runtime/executor.hpp"

namespace overlap::calibrate {

/// Traffic that stands for the rest of a job. A slice that ran again at once would find its memory
/// still in the host's cache and the IOMMU's, where the whole job would not.
class OtherTraffic {
 public:
  explicit OtherTraffic(Bytes volume);

  void enqueue(cudaStream_t stream) const;

 private:
  Bytes size_;
  runtime::PinnedMemory host_;
  runtime::DeviceMemory device_;
};

/// A part of a launch, which can be run again and again with any of its buffers mapped. It sees
/// only the data that the whole launch would, and writes nothing in the user's host memory.
class Slice {
 public:
  struct Times {
    Seconds on_device{};  // with the shape that it has when mapped
    Seconds mapped{};
  };

  /// `device` holds the data that the launch is about to see. Those buffers that are `written` by
  /// any task are mapped from a copy.
  Slice(const Workload& workload, runtime::Context context, Launch launch, const Arrays& device,
        BufferSet written, const OtherTraffic& rest);

  /// It leaves what the launch reads on the device as it was.
  Times time(BufferSet mapped);
  /// What the launch adds to the time of an H2D copy that lasts as long as it does. The copy is of
  /// `size` bytes, and should take about as long as the launch.
  Seconds delay_of_copy(BufferSet mapped, Bytes size);

  [[nodiscard]] const Footprint& footprint() const { return footprint_; }

 private:
  struct Part {
    Range bytes;
    bool is_read = false;
    runtime::DeviceMemory original;  // if it is read and then overwritten
    runtime::PinnedMemory copy;      // made when it is first mapped
  };

  [[nodiscard]] Arrays arrays_with(BufferSet mapped);
  [[nodiscard]] std::byte* mapped_address(BufferId id);
  void restore(const Arrays& arrays) const;
  /// The median of `sample()`, with the arrays restored for each and the device's at the end.
  Seconds repeat(const Arrays& arrays, const std::function<Seconds()>& sample) const;

  runtime::Context context_;
  Launch launch_;
  Footprint footprint_;
  const Arrays& device_;
  BufferSet written_;
  const OtherTraffic& rest_;
  std::map<BufferId, Part> parts_;
};

}  // namespace overlap::calibrate
