#include "formats/parts_json.hpp"

namespace overlap::formats {
namespace {

Json link_json(const std::optional<machine::Link>& link) {
  if (!link) return nullptr;
  return {{"gigatransfers_per_s", link->gigatransfers}, {"lanes", link->lanes}};
}

std::optional<machine::Link> read_link(const std::optional<Field>& field) {
  if (!field) return std::nullopt;
  return machine::Link{(*field)["gigatransfers_per_s"].number(0.1, 1e4),
                       (*field)["lanes"].whole(1, 1024)};
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json{};
}

Json or_null(const std::optional<Bytes>& bytes) { return bytes ? Json(bytes->count()) : Json{}; }

Json platform_json(const machine::Platform& platform) {
  return {{"port_link", link_json(platform.port_link)},
          {"uplink", link_json(platform.uplink)},
          {"numa_nodes", or_null(platform.numa_nodes)},
          {"on_gpu_node", or_null(platform.on_gpu_node)},
          {"iommu_translates", or_null(platform.iommu_translates)},
          {"virtual_machine", or_null(platform.virtual_machine)},
          {"wsl", or_null(platform.wsl)},
          {"mps", or_null(platform.mps)},
          {"memory_bytes", or_null(platform.memory)},
          {"lockable_bytes", or_null(platform.lockable)},
          {"environment", or_null(platform.environment)}};
}

machine::Platform read_platform(const std::optional<Field>& field) {
  if (!field) return {};
  const auto if_given = [&](std::string_view key, const auto& read) {
    const std::optional<Field> value = field->find(key);
    return value ? std::optional{read(*value)} : std::nullopt;
  };
  const auto count = [](const Field& value) { return value.whole(1, 1'000'000); };
  const auto flag = [](const Field& value) { return value.flag(); };
  const auto bytes = [](const Field& value) { return value.bytes(); };
  const auto variables = [](const Field& object) {
    std::map<std::string, std::string> values;
    for (const auto& entry : object.raw().items()) values[entry.key()] = object[entry.key()].text();
    return values;
  };
  return {.port_link = read_link(field->find("port_link")),
          .uplink = read_link(field->find("uplink")),
          .numa_nodes = if_given("numa_nodes", count),
          .on_gpu_node = if_given("on_gpu_node", flag),
          .iommu_translates = if_given("iommu_translates", flag),
          .virtual_machine = if_given("virtual_machine", flag),
          .wsl = if_given("wsl", flag),
          .mps = if_given("mps", flag),
          .memory = if_given("memory_bytes", bytes),
          .lockable = if_given("lockable_bytes", bytes),
          .environment = if_given("environment", variables)};
}

}  // namespace

Json origin_json(const Origin& origin) {
  const machine::Machine& machine = origin.machine;
  return {{"gpu", machine.gpu},
          {"gpu_uuid", machine.gpu_uuid},
          {"gpu_memory_bytes", or_null(machine.gpu_memory)},
          {"pci_address", machine.pci_address},
          {"link", link_json(machine.link)},
          {"best_link", link_json(machine.best_link)},
          {"copy_engines", machine.copy_engines},
          {"multiprocessors", machine.shape.multiprocessors},
          {"threads_per_multiprocessor", machine.shape.threads_per_multiprocessor},
          {"shared_memory_per_block", machine.shape.shared_memory_per_block.count()},
          {"blocks_per_cluster", machine.shape.blocks_per_cluster},
          {"host", machine.host},
          {"cpu", machine.cpu},
          {"numa_node", machine.numa_node},
          {"numa_binding", machine.numa_binding},
          {"driver", machine.driver},
          {"toolkit", machine.toolkit},
          {"platform", platform_json(machine.platform)},
          {"version", origin.version},
          {"commit", origin.commit},
          {"date", origin.date},
          {"command", origin.command}};
}

Origin read_origin(const Field& field) {
  const std::optional<Field> memory = field.find("gpu_memory_bytes");
  return {.machine = {.host = field["host"].text(),
                      .cpu = field["cpu"].text(),
                      .gpu = field["gpu"].text(),
                      .gpu_uuid = field["gpu_uuid"].text(),
                      .pci_address = field["pci_address"].text(),
                      .driver = field["driver"].text(),
                      .toolkit = field["toolkit"].text(),
                      .link = read_link(field.find("link")),
                      .best_link = read_link(field.find("best_link")),
                      .numa_node = static_cast<int>(field["numa_node"].number(-1, 1e6)),
                      .numa_binding = field["numa_binding"].text(),
                      .copy_engines = field["copy_engines"].whole(0, 1024),
                      .shape = {field["multiprocessors"].whole(1, 100'000),
                                field["threads_per_multiprocessor"].whole(256, 100'000),
                                Bytes{field["shared_memory_per_block"].whole(48 << 10, 1 << 30)},
                                field["blocks_per_cluster"].whole(1, 1024)},
                      .platform = read_platform(field.find("platform")),
                      .gpu_memory = memory ? std::optional{memory->bytes(1)} : std::nullopt},
          .version = field["version"].text(),
          .commit = field["commit"].text(),
          .date = field["date"].text(),
          .command = field["command"].text()};
}

}  // namespace overlap::formats
