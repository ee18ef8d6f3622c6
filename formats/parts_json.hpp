#pragma once

#include "formats/json.hpp"
#include "formats/origin.hpp"
#include "model/outline.hpp"
#include "model/profile.hpp"

// Parts that more than one kind of file holds. docs/files.md describes them.

namespace overlap::formats {

Json origin_json(const Origin& origin);
Origin read_origin(const Field& field);

Json host_json(const model::HostFigures& host);
model::HostFigures read_host(const Field& field);

Json steps_json(const std::vector<model::Step>& steps);
std::vector<model::Step> read_steps(const Field& field);

inline Json rates_json(Rate h2d, Rate d2h, Json object = Json::object()) {
  object["in_bytes_per_s"] = to_json_value(h2d);
  object["out_bytes_per_s"] = to_json_value(d2h);
  return object;
}

inline model::Duplex read_rates(const Field& field) {
  return {field["in_bytes_per_s"].rate(), field["out_bytes_per_s"].rate()};
}

}  // namespace overlap::formats
