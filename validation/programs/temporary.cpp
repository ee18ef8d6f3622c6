// A trap for `reuse`: each call allocates both buffers, and cudaFree is its only wait.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t size = 1'000'000;
  constexpr std::size_t bytes = size * sizeof(float);
  const HostArray start{size, false};
  const DeviceArray state{size};
  const Stream stream;
  COPY(state, start, nullptr);
  check(cudaDeviceSynchronize());
  double sum = 0;

  timed([&] {
    for (int call = 0; call < 60; ++call) {
      void* on_device = form.reuse ? printed::device_pool.take(bytes) : nullptr;
      void* on_host = form.reuse ? printed::pinned_pool.take(bytes) : nullptr;
      if (!form.reuse) check(cudaMalloc(&on_device, bytes));
      if (!form.reuse) check(cudaMallocHost(&on_host, bytes));
      const std::span scratch{static_cast<float*>(on_device), size};
      const std::span result{static_cast<float*>(on_host), size};
      launch_mix(state, scratch, 5000 + call, stream);
      COPY(result, scratch, stream);
      if (form.reuse) {
        printed::wait_for_device();
        printed::device_pool.give_back(on_device);
      } else {
        check(cudaFree(on_device));
      }
      sum += result.front() + result.back();
      form.reuse ? printed::pinned_pool.give_back(on_host) : check(cudaFreeHost(on_host));
    }
  });
  return sum;
}
