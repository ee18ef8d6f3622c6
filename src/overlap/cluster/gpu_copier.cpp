#include "overlap/cluster/gpu_copier.hpp"

#include <thread>

#include "overlap/calibrate/rig.hpp"
#include "overlap/runtime/device.hpp"

namespace overlap {
namespace {

/// The pause between two blocks is about a hundredth of one, on PCIe 5.
constexpr Bytes block = 64_MiB;
/// Together they are past the last-level cache of most hosts.
constexpr std::size_t blocks = 4;

class GpuCopier final : public Copier {
 public:
  explicit GpuCopier(int device) : side_(block * blocks, open_device(device).shape) {}

  Bytes copy(Way way) override {
    side_.enqueue(way == Way::In ? Path::CopyIn : Path::CopyOut, block, block * (next_++ % blocks));
    // A synchronize would spin. With fewer cores than GPUs, the other threads would then leave
    // their links idle, and that would look like a shared link.
    cudaError_t status = cudaSuccess;
    while ((status = cudaStreamQuery(side_.stream())) == cudaErrorNotReady) {
      std::this_thread::yield();
    }
    check_cuda(status, "cudaStreamQuery", __FILE_NAME__, __LINE__);
    return block;
  }

 private:
  Side side_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Copier> make_gpu_copier(int device) { return std::make_unique<GpuCopier>(device); }

}  // namespace overlap
