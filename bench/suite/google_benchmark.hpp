#pragma once

#include <string>

#include "bench/sample_order.hpp"

namespace overlap::harness {

/// Google Benchmark shuffles and takes the samples. This clears its registry and sets its flags, so
/// it is for the command alone. No `BENCHMARK_*` variable changes the result.
SampleCases sample_with_google_benchmark;

/// Its description of the host, as a JSON object.
std::string google_benchmark_context();

}  // namespace overlap::harness
