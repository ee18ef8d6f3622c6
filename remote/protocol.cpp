#include "remote/protocol.hpp"

namespace overlap::remote {

Json to_message(const PlanRequest& plan) {
  return {{"chunks", plan.chunks},
          {"shares", plan.shares},
          {"part", plan.part},
          {"budget", plan.budget},
          {"in_turn", plan.in_turn}};
}

PlanRequest plan_request_of(const Json& message) {
  return {message["chunks"], message["shares"], message["part"], message["budget"],
          message["in_turn"]};
}

Json to_message(BufferId buffer, Region region) {
  return {buffer, region.rows.begin, region.rows.end, region.bytes.begin, region.bytes.end};
}

std::vector<Block> blocks_of(const Json& regions, const Arrays& arrays) {
  std::vector<Block> blocks;
  for (const Json& each : regions)
    blocks.push_back(Block::of(arrays, each[0], {{each[1], each[2]}, {each[3], each[4]}}));
  return blocks;
}

bool holds(std::span<const std::byte> memory, const Arrays& arrays, BufferId id) {
  const std::byte* const start = arrays.addresses[id];
  return std::less_equal{}(memory.data(), start) &&
         std::less_equal{}(start + arrays.buffers[id].host_length().count(),
                           memory.data() + memory.size());
}

std::vector<Buffer> as_served(std::span<const Buffer> buffers) {
  std::vector<Buffer> served{buffers.begin(), buffers.end()};
  for (Buffer& buffer : served) {
    const bool stays = buffer.kept && buffer.direction == Direction::In && buffer.size();
    buffer.memory = stays ? Memory::Device : Memory::Pinned;
  }
  return served;
}

Json fingerprint(const Workload& workload) {
  Json facts = Json::array();
  for (const Buffer& buffer : workload.buffers())
    facts.push_back({buffer.direction, buffer.rows, buffer.row_bytes, buffer.pitch(), buffer.kept});
  for (const Piece& piece : workload.split(7)) {
    const Footprint footprint = workload.footprint({piece});
    for (const auto* accesses : {&footprint.reads, &footprint.writes}) {
      for (const Access& each : *accesses) facts.push_back(to_message(each.buffer, each.region));
    }
  }
  return facts;
}

std::vector<Block> probe_blocks(std::span<std::byte> memory, std::size_t size,
                                const Json& request) {
  const std::size_t parts = request["parts"];
  const std::size_t pitch = request["pitched"] ? std::min(size, (4_KiB).count() * parts) : size;
  std::vector<Block> blocks;
  for (const Range part : split_evenly(pitch, parts))
    blocks.push_back({memory.data() + part.begin, part.size(), size / pitch, pitch});
  return blocks;
}

}  // namespace overlap::remote
