#include "formats/link_file.hpp"

#include <fmt/format.h>

#include "formats/origin.hpp"
#include "formats/parts_json.hpp"

namespace overlap::formats {
namespace {

constexpr std::size_t link_version = 1;

}  // namespace

std::string LinkRecord::describe() const {
  return fmt::format(
      "{}, {}, measured {}",
      client == server ? "within " + client : fmt::format("from {} to {}", client, server), mpi,
      date);
}

std::string to_text(const LinkRecord& record) {
  const model::Network& network = record.network;
  return dump({{"format", link_format},
               {"version", link_version},
               {"client", record.client},
               {"server", record.server},
               {"mpi", record.mpi},
               {"date", record.date},
               {"command", record.command},
               {"commit", program_commit()},
               {"alone", rates_json(network.alone.h2d, network.alone.d2h)},
               {"at_once", rates_json(network.at_once.h2d, network.at_once.d2h)},
               {"latency_s", to_json_value(network.latency)},
               {"per_message_s", to_json_value(network.per_message)},
               {"pitched_kept", rounded(network.pitched)}},
              2);
}

LinkRecord parse_link(const Document& document) {
  const JsonFile file{document};
  const Field root = file.header(link_format, link_version);
  const model::Network network{read_rates(root["alone"]),
                               read_rates(root["at_once"]),
                               root["latency_s"].seconds(),
                               Seconds{root["per_message_s"].number(0, 1)},
                               root["pitched_kept"].number(1e-3, 1),
                               true};
  if (network.at_once.h2d > network.alone.h2d || network.at_once.d2h > network.alone.d2h)
    root["at_once"].refuse("is faster than alone");
  return {network,
          root["client"].text(),
          root["server"].text(),
          root["mpi"].text(),
          root["date"].text(),
          root["command"].text()};
}

LinkRecord load_link(const std::filesystem::path& file) {
  return parse_link(read_document(file, 1_MB));
}

}  // namespace overlap::formats
