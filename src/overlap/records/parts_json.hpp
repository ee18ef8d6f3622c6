#pragma once

#include "overlap/model/outline.hpp"
#include "overlap/records/json.hpp"
#include "overlap/records/origin.hpp"

// Parts that more than one kind of file holds. docs/files.md describes them.

namespace overlap {

Json origin_json(const Origin& origin);
Origin read_origin(const Field& field);

Json steps_json(const std::vector<Step>& steps);
std::vector<Step> read_steps(const Field& field);

}  // namespace overlap
