// A profile that parses can be diagnosed, and can predict a sound bench.

#include <cmath>

#include "overlap/analysis/comparison.hpp"
#include "overlap/analysis/diagnosis.hpp"
#include "text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace overlap;
  static const BenchRecord bench = parse_bench(read_document("seeds/bench/seed.json", 1_MB));
  return fuzz_text(data, size, parse_profile, [](const ProfileRecord& record) {
    require(!diagnose(record.origin.machine, &record.profile).empty());
    const Comparison comparison{record, bench};
    for (const ComparedCase& each : comparison.cases()) {
      require(std::isfinite(each.timeline.count()) && std::isfinite(each.classic.count()));
    }
  });
}
