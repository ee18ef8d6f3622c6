#pragma once

// The instructions of sm_90a that CUDA C++ has no words for.

#include <cstdint>

#include <cuda_runtime.h>

namespace overlap::kernels::hopper {

constexpr int warpgroup_size = 128;

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// A barrier in shared memory at which some threads arrive and others wait.
class Mbarrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(&state_)), "r"(arrivals)
                 : "memory");
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(&state_)) : "memory");
  }

  /// Phases count from 0. It tells only odd from even, and -1 is over from the start.
  __device__ void wait(int phase) {
    asm volatile(
        "{\n"
        "  .reg .pred over;\n"
        "again:\n"
        "  mbarrier.try_wait.parity.shared.b64 over, [%0], %1;\n"
        "  @!over bra again;\n"
        "}" ::"r"(shared_address(&state_)),
        "r"(phase & 1)
        : "memory");
  }

 private:
  std::uint64_t state_;
};

/// Lets the tensor cores see this thread's stores to shared memory.
__device__ inline void fence_async_proxy() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// These move registers between the warpgroups of a block.
template <int PerThread>
__device__ void release_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(PerThread));
}
template <int PerThread>
__device__ void acquire_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(PerThread));
}

/// 16 x 128 values of BF16 in shared memory, unswizzled: for each half of the depth and each
/// column, 8 values.
using SharedOperand = uint4[2][128];

/// A thread's share of 64 x 16 values of BF16. With g = lane / 4 and q = lane % 4, word i holds
/// depths 8 (i / 2) + 2 q and the next, of row 16 warp + 8 (i % 2) + g.
using RegisterOperand = unsigned[4];

/// A thread's share of 64 x 128 sums. Value i is in row 16 warp + 8 (i / 2 % 2) + g, and in column
/// 8 (i / 4) + 2 q + i % 2.
using Accumulator = float[64];

/// Opens a batch of `wgmma`.
__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

/// The warpgroup starts d = a b, or d += a b.
__device__ inline void wgmma(Accumulator& d, const RegisterOperand& a, const SharedOperand& b,
                             bool add) {
  // In units of 16 bytes: where it starts, and the strides to 8 further depths and columns.
  constexpr std::uint64_t strides = std::uint64_t{128} << 16U | std::uint64_t{8} << 32U;
  const std::uint64_t descriptor = strides | (shared_address(b) >> 4U & 0x3fffU);
#define OVERLAP_EIGHT(i)                                                              \
  "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3]), "+f"(d[(i) + 4]), \
      "+f"(d[(i) + 5]), "+f"(d[(i) + 6]), "+f"(d[(i) + 7])
  asm volatile(
      "{\n"
      "  .reg .pred add;\n"
      "  setp.ne.b32 add, %69, 0;\n"
      "  wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {"
      "    %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,"
      "    %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31,"
      "    %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47,"
      "    %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63},"
      "    {%64, %65, %66, %67}, %68, add, 1, 1, 0;\n"
      "}"
      : OVERLAP_EIGHT(0), OVERLAP_EIGHT(8), OVERLAP_EIGHT(16), OVERLAP_EIGHT(24), OVERLAP_EIGHT(32),
        OVERLAP_EIGHT(40), OVERLAP_EIGHT(48), OVERLAP_EIGHT(56)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor), "r"(static_cast<int>(add)));
#undef OVERLAP_EIGHT
}

/// Closes the batch, and waits until it is in `d`.
__device__ inline void wgmma_wait(Accumulator& d) {
  asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory");
  // Or the compiler may read them before the wait.
#pragma unroll
  for (float& value : d) asm volatile("" : "+f"(value)::"memory");
}

}  // namespace overlap::kernels::hopper
