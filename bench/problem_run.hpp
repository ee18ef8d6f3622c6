#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bench/backend.hpp"
#include "bench/options.hpp"
#include "calibrate/bus_check.hpp"
#include "runtime/context.hpp"

namespace overlap::harness {

/// What the problems of a bench have in common.
struct BenchContext {
  const BenchOptions& options;
  const Backend& backend;
  const calibrate::BusCheck& bus;
  runtime::StreamPools& streams;
  std::vector<std::string>& warnings;
  std::function<void(std::string_view activity)> report;
};

/// A problem whose cases are being measured.
class ProblemRun {
 public:
  virtual ~ProblemRun() = default;

  /// Goes on until it has this share of all its samples.
  virtual void sample_until(double share) = 0;
  virtual void check_bus() = 0;
  virtual void trace() = 0;
  [[nodiscard]] virtual const formats::ProblemRecord& record() const = 0;
};

/// Proves and verifies every case, and takes the few samples that a record needs.
std::unique_ptr<ProblemRun> start_problem(const Problem& problem, const BenchItem& item,
                                          BenchContext context);

}  // namespace overlap::harness
