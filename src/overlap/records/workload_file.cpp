#include "overlap/records/workload_file.hpp"

#include <algorithm>
#include <cstdint>

#include "overlap/plan/names.hpp"
#include "overlap/records/json.hpp"
#include "overlap/records/quantity.hpp"
#include "overlap/strategies/strategy.hpp"

namespace overlap {
namespace {

constexpr std::size_t workload_version = 1;

enum class Sharing : std::uint8_t { Split, Shared };
constexpr Names<Direction, 3> direction_names{"direction", {"in", "out", "inout"}};
constexpr Names<Sharing, 2> access_names{"access", {"split", "shared"}};

Direction parse_direction(std::string text) {
  std::erase_if(text, [](char c) { return c == '-' || c == '_' || c == '/' || c == ' '; });
  return direction_names.parse(text);
}

SketchedBuffer read_buffer(const Field& field, std::size_t position) {
  field.allow_only({"name", "size", "direction", "access", "halo", "rereads", "aligned", "memory"});
  SketchedBuffer buffer{std::to_string(position), field["size"].parsed(parse_bytes),
                        field["direction"].parsed(parse_direction)};
  if (const auto name = field.find("name")) buffer.name = name->text();
  if (const auto access = field.find("access")) {
    buffer.shared = access->one_of(access_names) == Sharing::Shared;
  }
  if (const auto halo = field.find("halo")) buffer.halo = halo->parsed(parse_bytes);
  if (const auto rereads = field.find("rereads")) buffer.rereads = rereads->number(1, 1e6);
  if (const auto aligned = field.find("aligned")) buffer.aligned = aligned->flag();
  if (const auto memory = field.find("memory")) buffer.memory = memory->one_of(memory_names);
  return buffer;
}

}  // namespace

WorkloadRecord parse_workload(const Document& document) {
  const JsonFile file{document};
  // A file without a header is of version 1.
  const bool headed = !file.format().empty();
  const Field root = headed ? file.header(workload_format, workload_version) : file.root();
  if (const auto version = root.find("version"); version && !headed) {
    static_cast<void>(version->whole(1, workload_version));
  }
  root.allow_only({"format", "version", "name", "kernel_time", "buffers"});

  WorkloadRecord record{document.name, {}, root["kernel_time"].parsed(parse_time)};
  if (const auto name = root.find("name")) record.name = name->text();
  for (const Field& buffer : root["buffers"].items(1)) {
    record.buffers.push_back(read_buffer(buffer, record.buffers.size()));
  }
  try {
    const Sketch checked{record.buffers};
  } catch (const InputError& error) {
    root["buffers"].refuse(std::string{"is wrong: "} + error.what());
  }
  return record;
}

}  // namespace overlap
