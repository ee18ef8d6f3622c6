#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "overlap/plan/workload.hpp"

namespace overlap::plan {

/// Fills memory that nothing should read. As a float or a double it is NaN.
constexpr int poison_byte = 0xff;

/// Ordinary host memory for a workload's buffers. It starts out uninitialised.
class HostArrays : public Arrays {
 public:
  explicit HostArrays(std::span<const Buffer> described);

 private:
  std::vector<std::unique_ptr<std::byte[]>> storage_;
};

void poison(const Arrays& arrays, BufferId buffer);
void copy_region(const Arrays& to, const Arrays& from, BufferId buffer, Region region);

/// Runs the CPU reference on all cores.
void compute_on_host(const Problem& problem, const Arrays& arrays);
/// A problem's inputs, and the outputs that the CPU reference makes of them.
HostArrays solve_on_host(const Problem& problem);

/// Describes the first output value that is off by more than the problem allows. A NaN matches
/// only a NaN, and poison left unwritten matches nothing else.
std::optional<std::string> find_mismatch(const Problem& problem, const Arrays& actual,
                                         const Arrays& expected);

}  // namespace overlap::plan
