#pragma once

#include <string>
#include <vector>

#include "overlap/plan/sketch.hpp"
#include "overlap/records/files.hpp"

namespace overlap {

constexpr std::string_view workload_format = "overlap-workload";

struct WorkloadRecord {
  std::string name;
  std::vector<SketchedBuffer> buffers;
  Seconds kernel_time{};
};

/// People write these by hand, so an unknown field is refused as a likely slip.
/// Throws `InputError`, naming the field at fault.
WorkloadRecord parse_workload(const Document& document);

}  // namespace overlap
