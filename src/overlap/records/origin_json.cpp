#include "overlap/records/parts_json.hpp"

namespace overlap {
namespace {

Json link_json(const std::optional<Link>& link) {
  if (!link) return nullptr;
  return {{"gigatransfers_per_s", link->gigatransfers}, {"lanes", link->lanes}};
}

std::optional<Link> read_link(const std::optional<Field>& field) {
  if (!field) return std::nullopt;
  return Link{(*field)["gigatransfers_per_s"].number(0.1, 1e4), (*field)["lanes"].whole(1, 1024)};
}

}  // namespace

Json origin_json(const Origin& origin) {
  const Machine& machine = origin.machine;
  return {{"gpu", machine.gpu},
          {"gpu_uuid", machine.gpu_uuid},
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
          {"version", origin.version},
          {"commit", origin.commit},
          {"date", origin.date},
          {"command", origin.command}};
}

Origin read_origin(const Field& field) {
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
                                field["blocks_per_cluster"].whole(1, 1024)}},
          .version = field["version"].text(),
          .commit = field["commit"].text(),
          .date = field["date"].text(),
          .command = field["command"].text()};
}

}  // namespace overlap
