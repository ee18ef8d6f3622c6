// Usage: traced_program HOW. It sends 1 MB three times, runs a kernel and fetches the result, and
// goes about that as it is told. Some words name another case for the recorder, which runs instead.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>
#include <thread>
#include <vector>

#include <cuda.h>
#include <cupti_activity.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/mman.h>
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

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "traced_program: %s\n", cudaGetErrorName(error));
  std::exit(1);
}

char* on_device(std::size_t bytes = size) {
  char* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return memory;
}

char* pinned(std::size_t bytes = size) {
  char* memory = nullptr;
  check(cudaMallocHost(&memory, bytes));
  std::fill_n(memory, bytes, 'p');
  return memory;
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

/// It is slow, so that a recorder that did not wait for it would see the old byte.
__global__ void increment_late(char* byte) {
  for (const auto start = clock64(); clock64() - start < 20'000'000;) {
  }
  ++*byte;
}

/// Three times over, it sends a buffer whose last byte a kernel then overwrites, and a table.
void send_again(const char* host, std::size_t bytes, cudaStream_t stream) {
  char* const scratch = on_device(bytes);
  char* const table = on_device(bytes);
  for (int turn = 0; turn < 3; ++turn) {
    for (char* const device : {scratch, table}) {
      check(stream == nullptr
                ? cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice)
                : cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream));
    }
    increment_late<<<1, 1, 0, stream>>>(scratch + bytes - 1);
  }
  check(cudaDeviceSynchronize());
}

void send_again_in_each_way() {
  const std::vector<char> pageable(3 * size, 't');
  send_again(pageable.data(), pageable.size(), nullptr);
  send_again(pinned(3 * size), 3 * size, new_stream());
  send_again(pageable.data(), 100, cudaStreamPerThread);
}

/// Host functions fill the source with 'a', 'b' and 'a', each after its copy has been called.
void fill_late() {
  char* const host = pinned();
  char* const device = on_device();
  cudaStream_t stream = new_stream();
  const cudaHostFn_t fill = [](void* bytes) {
    static int turn = 0;
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
    std::fill_n(static_cast<char*>(bytes), size, "aba"[turn++]);
  };
  for (int turn = 0; turn < 3; ++turn) {
    check(cudaLaunchHostFunc(stream, fill, host));
    check(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, stream));
  }
  check(cudaStreamSynchronize(stream));
}

/// The stream cannot reach its first copy until that copy's call has returned.
void stall() {
  static std::atomic<bool> may_go = false;
  const char* const host = pinned();
  char* const device = on_device();
  cudaStream_t stream = new_stream();
  check(cudaLaunchHostFunc(stream, [](void* /*unused*/) { may_go.wait(false); }, nullptr));
  check(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, stream));
  may_go = true;
  may_go.notify_all();
  check(cudaStreamSynchronize(stream));
}

void capture_a_copy() {
  const char* const host = pinned();
  char* const device = on_device();
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, stream));
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&ready, graph, 0));
  for (int launch = 0; launch < 2; ++launch) check(cudaGraphLaunch(ready, stream));
  check(cudaStreamSynchronize(stream));
}

/// It prints each copy's direction, size, host address and device address.
void copy_a_batch() {
#if CUDART_VERSION >= 12080
  constexpr std::size_t count = 6;
  char* const host = pinned(count * size);
  char* const device = on_device(count * size);
  std::array<void*, count> to{};
  std::array<void*, count> from{};
  std::array<std::size_t, count> sizes{};
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_h2d = i % 3 != 1;
    to[i] = device + i * size;
    from[i] = host + i * size;
    sizes[i] = (i + 1) * 65536;
    std::printf("%s %zu %p %p\n", is_h2d ? "H2D" : "D2H", sizes[i], from[i], to[i]);
    if (!is_h2d) std::swap(to[i], from[i]);
  }
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  std::size_t first = 0;
#if CUDART_VERSION >= 13000
  check(cudaMemcpyBatchAsync(to.data(), from.data(), sizes.data(), count, &attributes, &first, 1,
                             new_stream()));
#else
  std::size_t failed = 0;
  check(cudaMemcpyBatchAsync(to.data(), from.data(), sizes.data(), count, &attributes, &first, 1,
                             &failed, new_stream()));
#endif
  check(cudaDeviceSynchronize());
#endif
}

void access_illegally() {
  through_runtime();
  cuptiActivityFlushAll(0);  // since a failed context may keep its records
  increment<<<1, 1>>>(nullptr);
  increment<<<1, 1>>>(nullptr);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

void name_ranges_widely() {
  nvtxRangePushW(L"\u00e9tape \u6bb5");
  nvtxDomainHandle_t domain = nvtxDomainCreateW(L"domain");
  nvtxEventAttributes_t attributes{NVTX_VERSION, sizeof attributes};
  attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  attributes.message.registered = nvtxDomainRegisterStringW(domain, L"\U0001f600");
  nvtxDomainRangePushEx(domain, &attributes);
  through_runtime();
  nvtxDomainRangePop(domain);
  nvtxRangePop();
}

/// The first copy lands on pages that were never touched, and the second on the same ones.
void fetch_to_new_pages() {
  constexpr std::size_t bytes = 64 * size;
  void* const host =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(host, bytes, MADV_NOHUGEPAGE);
  const char* const device = on_device(bytes);
  for (int turn = 0; turn < 2; ++turn)
    check(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
}

void use_pinned_memory() {
  std::vector<char> registered(size);
  char* const allocated = pinned();
  char* const device = on_device();
  check(cudaHostRegister(registered.data(), size, cudaHostRegisterDefault));
  check(cudaMemcpyAsync(device, allocated, size, cudaMemcpyDefault));
  increment<<<1, 32>>>(device);
  check(cudaMemcpy(registered.data(), device, size, cudaMemcpyDeviceToHost));
  check(cudaMemcpy(device, allocated, 0, cudaMemcpyHostToDevice));
  check(cudaHostUnregister(registered.data()));
  check(cudaFree(device));
  check(cudaFreeHost(allocated));
}

void use_mapped_memory() {
  char* mapped = nullptr;
  check(cudaHostGetDevicePointer(&mapped, pinned(), 0));
  increment<<<1, 32>>>(mapped);
  check(cudaDeviceSynchronize());
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view how = argv[1];
  if (how == "has-batches") return CUDART_VERSION >= 12080 ? 0 : 1;
  const std::map<std::string_view, void (*)()> cases{{"again", send_again_in_each_way},
                                                     {"fill-late", fill_late},
                                                     {"stall", stall},
                                                     {"capture", capture_a_copy},
                                                     {"batch", copy_a_batch},
                                                     {"illegal", access_illegally},
                                                     {"wide", name_ranges_widely},
                                                     {"faults", fetch_to_new_pages},
                                                     {"pinned", use_pinned_memory},
                                                     {"mapped", use_mapped_memory}};
  if (cases.contains(how)) {
    cases.at(how)();
    return 0;
  }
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
