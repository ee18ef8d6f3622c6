#pragma once

#include <string>

#include "formats/files.hpp"
#include "model/network.hpp"

namespace overlap::formats {

constexpr std::string_view link_format = "overlap-link";

/// A network between two ranks, as MPI drove it.
struct LinkRecord {
  model::Network network;
  std::string client;  // the hosts' names
  std::string server;
  std::string mpi;  // the library and its version
  std::string date;
  std::string command;

  [[nodiscard]] std::string describe() const;
};

std::string to_text(const LinkRecord& record);
/// Both throw `InputError`, naming the field at fault.
LinkRecord parse_link(const Document& document);
LinkRecord load_link(const std::filesystem::path& file);

}  // namespace overlap::formats
