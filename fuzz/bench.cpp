// A bench file that parses can be compared with a sound profile.

#include <cmath>

#include "overlap/analysis/comparison.hpp"
#include "text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace overlap;
  static const ProfileRecord profile =
      parse_profile(read_document("seeds/profile/seed.json", 1_MB));
  const auto parse = [](const Document& document) { return parse_bench(document); };
  return fuzz_text(data, size, parse, [](const BenchRecord& bench) {
    const Comparison comparison{profile, bench};
    for (const Model model : model_names.values()) {
      require(std::isfinite(comparison.accuracy(model).all.worst));
    }
  });
}
