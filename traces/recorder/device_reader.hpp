#pragma once

#include <cuda.h>

#include "traces/recorder/contents.hpp"

namespace overlap::recorder {

/// Looks at the GPU's memory through the stream on which a copy is about to be made. It leaves a
/// stream that is being captured alone, and gives up on one that seems to wait for the host.
class StreamReader final : public DeviceReader {
 public:
  explicit StreamReader(CUstream stream) : stream_(stream) {}

  [[nodiscard]] bool is_device_memory(std::uint64_t address) const override;
  [[nodiscard]] bool wait_for_earlier_work() const override;
  [[nodiscard]] bool read(std::uint64_t address, std::span<char> into) const override;

 private:
  CUstream stream_;
};

}  // namespace overlap::recorder
