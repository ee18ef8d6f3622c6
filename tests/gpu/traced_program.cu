// Usage: traced_program HOW. It sends 1 MB three times, runs a kernel and fetches the result, and
// goes about that as it is told.

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

#include <cuda.h>
#include <cupti_activity.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

constexpr std::size_t size = 1'000'000;

__global__ void increment(char* bytes) { ++bytes[threadIdx.x]; }

void through_runtime(bool as_graph = false) {
  std::vector<char> host(size);
  char* device = nullptr;
  cudaMalloc(&device, size);
  for (const char value : {'a', 'a', 'b'}) {
    host.back() = value;
    cudaMemcpy(device, host.data(), size, cudaMemcpyHostToDevice);  // the tests know this line
  }
  if (as_graph) cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  increment<<<1, 32, 0, cudaStreamPerThread>>>(device);
  if (as_graph) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    cudaGraphInstantiate(&ready, graph, 0);
    for (int launch = 0; launch < 4; ++launch) cudaGraphLaunch(ready, cudaStreamPerThread);
  }
  cudaMemcpyAsync(host.data(), device, size, cudaMemcpyDefault, cudaStreamPerThread);
  cudaStreamSynchronize(cudaStreamPerThread);
}

void through_driver() {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto find = [&]<class Function>(Function* /*like*/, const char* name) {
    return reinterpret_cast<Function*>(dlsym(driver, name));
  };
#define DRIVER(name) find(static_cast<decltype(&(name))>(nullptr), #name)
  std::vector<char> host(size);
  CUcontext context = nullptr;
  CUdeviceptr device = 0;
  DRIVER(cuInit)(0);
  DRIVER(cuDevicePrimaryCtxRetain)(&context, 0);
  DRIVER(cuCtxSetCurrent)(context);
  DRIVER(cuMemAlloc_v2)(&device, size);
  DRIVER(cuMemcpyHtoD_v2)(device, host.data(), size);
  DRIVER(cuMemcpyDtoH_v2)(host.data(), device, size);
}

void profile_itself() {
  cudaFree(nullptr);
  cuptiActivityRegisterCallbacks(
      [](std::uint8_t** buffer, std::size_t* room, std::size_t* records) {
        *buffer = static_cast<std::uint8_t*>(std::malloc(*room = size));
        *records = 0;
      },
      [](CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t) {
        std::free(buffer);
      });
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view how = argv[1];
  nvtxRangePushA("before CUDA starts");
  if (how == "cupti") profile_itself();
  if (how == "child") fork();
  if (how == "driver") {
    through_driver();
  } else {
    const std::jthread other{[&] {
      if (how == "thread") through_runtime();
    }};
    through_runtime(how == "graph");
  }
  wait(nullptr);
  if (how == "abort") std::abort();
  if (how == "interrupt") std::raise(SIGINT);
  nvtxRangePop();
  std::puts("done");
}
