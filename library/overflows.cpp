#include "library/overflows.hpp"

#include <utility>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"
#include "runtime/callback_stager.hpp"

namespace overlap::library {

Overflows::Overflows(std::span<const Buffer> buffers) {
  for (BufferId id = 0; id < buffers.size(); ++id) {
    if (buffers[id].writes != Writes::Appended) continue;
    Output& output = outputs_.emplace_back(Output{&buffers[id], id + 1});
    if (buffers[output.length].memory == Memory::Device)
      output.on_host = runtime::allocate_pinned(Bytes{sizeof(std::size_t)});
  }
}

bool Overflows::copy_lengths(const Arrays& arrays, cudaMemcpyKind kind, cudaStream_t stream) const {
  bool any = false;
  for (const auto& [buffer, id, on_host] : outputs_) {
    if (!on_host) continue;
    std::byte* to = on_host.get();
    std::byte* from = arrays.addresses[id];
    if (kind == cudaMemcpyHostToDevice) std::swap(to, from);
    OVERLAP_CUDA(cudaMemcpyAsync(to, from, sizeof(std::size_t), kind, stream));
    any = true;
  }
  return any;
}

std::string Overflows::cut(std::span<std::byte* const> addresses) const {
  std::string message;
  for (const auto& [buffer, id, on_host] : outputs_) {
    auto& length = *reinterpret_cast<std::size_t*>(on_host ? on_host.get() : addresses[id]);
    const std::size_t room = buffer->capacity / buffer->value_size;
    if (length <= room) continue;
    message += fmt::format("{}{} has room for {} values, and the chunks yielded {}",
                           message.empty() ? "" : "; ", buffer->name, room, length);
    length = room;
  }
  return message;
}

void Overflows::require_none(const Arrays& arrays) const {
  const auto copy_and_wait = [&](cudaMemcpyKind kind) {
    if (copy_lengths(arrays, kind, cudaStreamLegacy))
      OVERLAP_CUDA(cudaStreamSynchronize(cudaStreamLegacy));
  };
  copy_and_wait(cudaMemcpyDeviceToHost);
  const std::string message = cut(arrays.addresses);
  if (message.empty()) return;
  copy_and_wait(cudaMemcpyHostToDevice);
  throw InputError(message);
}

std::shared_ptr<const std::string> Overflows::enqueue(const Arrays& arrays,
                                                      cudaStream_t stream) const {
  if (outputs_.empty()) return nullptr;
  auto message = std::make_shared<std::string>();
  copy_lengths(arrays, cudaMemcpyDeviceToHost, stream);
  runtime::enqueue_on_host(
      [this, message, addresses = arrays.addresses] { *message = cut(addresses); }, stream);
  copy_lengths(arrays, cudaMemcpyHostToDevice, stream);
  return message;
}

}  // namespace overlap::library
