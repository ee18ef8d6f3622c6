#include "remote/served_job.hpp"

#include <algorithm>
#include <cstring>

#include "plan/forwarding.hpp"
#include "plan/host_arrays.hpp"

namespace overlap::remote {

ServedJob::ServedJob(int its_client, const Json& request, const Definition& definition,
                     Engine& engine)
    : client(its_client) {
  std::vector<std::span<std::byte>> memory;
  std::vector<std::span<std::byte>> arrays;
  for (const Json& argument : request["arguments"]) {
    const bool is_array = argument.is_number();
    const std::size_t size = is_array ? argument.get<std::size_t>() : argument.get_binary().size();
    const std::span<std::byte> bytes = memory.emplace_back(arguments.emplace_back(size).bytes());
    if (is_array) {
      arrays.push_back(bytes);
    } else {
      std::ranges::copy(std::as_bytes(std::span{argument.get_binary()}), bytes.begin());
    }
  }
  declared = definition(memory);
  if (fingerprint(*declared.problem) != request["fingerprint"]) {
    throw InputError(
        "the job comes out otherwise here than on its client. Its function must not read a span; "
        "pass what it reads as a value or a const std::vector&");
  }

  for (const std::span<std::byte> array : arrays) pins.push_back(engine.pin(array));
  std::vector<Buffer> buffers = as_served(declared.problem->buffers());
  for (BufferId id = 0; id < buffers.size(); ++id) {
    const auto holds_it = [&](std::span<std::byte> array) {
      return holds(array, declared.arrays(), id);
    };
    if (buffers[id].is_pinned() && std::ranges::none_of(arrays, holds_it))
      buffers[id].memory = Memory::Pageable;
  }
  served = {std::make_shared<plan::Forwarding>(*declared.problem, std::move(buffers)),
            declared.addresses};
}

void ServedJob::poison() {
  kept.clear();
  for (BufferId id = 0; id < served.addresses.size(); ++id)
    std::memset(served.addresses[id], plan::poison_byte,
                served.problem->buffers()[id].host_length().count());
}

std::vector<std::byte*> ServedJob::addresses_to_run() const {
  std::vector<std::byte*> addresses = served.addresses;
  for (const auto& [id, copy] : kept) addresses[id] = copy.get();
  return addresses;
}

}  // namespace overlap::remote
