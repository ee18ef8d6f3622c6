#include <algorithm>

#include "fake_cuda/fake_cuda.hpp"
#include "overlap/runtime/check.hpp"
#include "runtime/append.hpp"
#include "runtime/delay.hpp"
#include "runtime/driver.hpp"
#include "runtime/gather.hpp"

namespace overlap::runtime {

// These keep the real ones out of the link.

namespace {

std::array<char, 64> contexts;  // whose addresses stand for them

}  // namespace

void launch_delay(StreamHandle stream, Seconds /*time*/) {
  test::FakeCuda::get().enqueue(stream, {});
}

void launch_append(const Append& append, std::byte* array, StreamHandle stream) {
  test::FakeCuda::get().launch(
      stream, [=] { std::copy_n(append.values, append.size(), array + append.start()); });
}

void launch_append_part(const Append& append, Range bytes, std::byte* block, Range* place,
                        StreamHandle stream) {
  test::FakeCuda::get().launch(stream, [=] {
    const Range part = intersect(bytes, {0, append.size()});
    std::copy_n(append.values + part.begin, part.size(), block);
    *place = {append.start() + part.begin, append.start() + part.end};
  });
}

void launch_add_to_length(const Append& append, StreamHandle stream) {
  test::FakeCuda::get().launch(stream, [=] { *append.length += *append.count; });
}

void launch_gather(const Gather& gather, StreamHandle stream) {
  const bool is_short = gather.count <= Gather::short_list;
  const std::vector parameter(gather.parts, gather.parts + (is_short ? gather.count : 0));
  test::FakeCuda::get().launch(stream, [=] {
    for (const Gather::Part& part :
         std::span{is_short ? parameter.data() : gather.parts, gather.count}) {
      std::byte* const host = gather.host + part.on_host();
      std::byte* const device = gather.device + part.on_device();
      const bool h2d = gather.direction == plan::BusDirection::H2D;
      std::copy_n(h2d ? host : device, part.size(), h2d ? device : host);
    }
  });
  OVERLAP_CUDA(cudaGetLastError());
}

std::array<std::uint8_t, 16> device_uuid(int device) { return {static_cast<std::uint8_t>(device)}; }

bool has_context(int device) { return test::FakeCuda::get().opened_devices.contains(device); }

CUctx_st* current_context() {
  const int device = test::FakeCuda::get().device;
  return has_context(device) ? primary_context(device) : nullptr;
}

void set_current_context(CUctx_st* context) {
  test::FakeCuda::get().device =
      context == nullptr ? 0 : static_cast<int>(reinterpret_cast<char*>(context) - contexts.data());
}

unsigned long long current_context_id() { return test::FakeCuda::get().device; }

CUctx_st* primary_context(int device) {
  test::FakeCuda::get().opened_devices.insert(device);
  return reinterpret_cast<CUctx_st*>(&contexts.at(device));
}

HostAllocation host_allocation_at(const void* address) {
  const auto& [start, allocation] = *test::FakeCuda::get().find(address);
  return {reinterpret_cast<std::uintptr_t>(start), allocation.read_only};
}

}  // namespace overlap::runtime
