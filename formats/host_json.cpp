#include <array>
#include <utility>

#include "formats/parts_json.hpp"

namespace overlap::formats {

namespace {

using model::HostFigures;

constexpr std::array rate_keys{std::pair{"two_way", &HostFigures::two_way},
                               std::pair{"mapped", &HostFigures::mapped},
                               std::pair{"mapped_two_way", &HostFigures::mapped_two_way},
                               std::pair{"small_copies", &HostFigures::small_copies}};
constexpr std::array time_keys{std::pair{"plain_call_s", &HostFigures::call},
                               std::pair{"launch_call_s", &HostFigures::launch_call},
                               std::pair{"round_trip_s", &HostFigures::round_trip}};

}  // namespace

Json host_json(const HostFigures& host) {
  Json object{{"copy_in_bytes_per_s", to_json_value(host.copies.h2d)},
              {"copy_out_bytes_per_s", to_json_value(host.copies.d2h)}};
  for (const auto& [key, figure] : rate_keys) {
    if (const auto& rates = host.*figure) object[key] = rates_json(rates->h2d, rates->d2h);
  }
  for (const auto& [key, figure] : time_keys) {
    if (const auto& time = host.*figure) object[key] = to_json_value(*time);
  }
  if (host.pinning) object["pinning_bytes_per_s"] = to_json_value(*host.pinning);
  return object;
}

HostFigures read_host(const Field& field) {
  HostFigures host{{field["copy_in_bytes_per_s"].rate(), field["copy_out_bytes_per_s"].rate()}};
  for (const auto& [key, figure] : rate_keys) {
    if (const std::optional<Field> rates = field.find(key)) host.*figure = read_rates(*rates);
  }
  for (const auto& [key, figure] : time_keys) {
    if (const std::optional<Field> time = field.find(key)) host.*figure = time->seconds();
  }
  if (const std::optional<Field> rate = field.find("pinning_bytes_per_s"))
    host.pinning = rate->rate();
  return host;
}

}  // namespace overlap::formats
