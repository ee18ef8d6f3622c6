#pragma once

#include "overlap/model/outline.hpp"
#include "overlap/model/profile.hpp"
#include "overlap/records/json.hpp"
#include "overlap/records/origin.hpp"

// Parts that more than one kind of file holds. docs/files.md describes them.

namespace overlap {

Json origin_json(const Origin& origin);
Origin read_origin(const Field& field);

Json steps_json(const std::vector<Step>& steps);
std::vector<Step> read_steps(const Field& field);

inline Json rates_json(Rate in, Rate out, Json object = Json::object()) {
  object["in_bytes_per_s"] = to_json_value(in);
  object["out_bytes_per_s"] = to_json_value(out);
  return object;
}

inline Duplex read_rates(const Field& field) {
  return {field["in_bytes_per_s"].rate(), field["out_bytes_per_s"].rate()};
}

}  // namespace overlap
