// Usage: make_seeds RUN
// Cuts a recorded run down to files small enough to mutate, and saves them under seeds/.
// Being made afresh, they follow the file formats.

#include <algorithm>
#include <filesystem>
#include <set>

#include "formats/bench_file.hpp"
#include "formats/profile_file.hpp"

namespace overlap {
namespace {

namespace fs = std::filesystem;

void save(const fs::path& kind, std::string_view text) {
  fs::create_directories("seeds" / kind);
  formats::write_atomically("seeds" / kind / "seed.json", text);
}

formats::ProfileRecord with_short_sweeps(formats::ProfileRecord record) {
  for (model::PathProfile& path : record.profile.paths.values) {
    std::erase_if(path.sweep, [](const model::SweepPoint& point) {
      return point.transfers > 1 || point.size < 8_MiB;
    });
  }
  return record;
}

/// The first problem, with one short case of each strategy.
formats::BenchRecord with_few_cases(formats::BenchRecord record) {
  record.problems.resize(1);
  std::vector<formats::CaseRecord>& cases = record.problems.front().cases;
  std::ranges::reverse(cases);
  std::set<Strategy> seen;
  std::erase_if(cases, [&](const formats::CaseRecord& each) {
    return each.chunks > 2 || !seen.insert(each.strategy).second;
  });
  for (formats::CaseRecord& each : cases) each.samples.resize(1);
  return record;
}

}  // namespace
}  // namespace overlap

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): abort says enough
  using namespace overlap;
  if (count != 2) return 2;
  const auto read = [&](const char* name) {
    return formats::read_document(std::filesystem::path{arguments[1]} / name, 256_MB);
  };
  save("profile",
       formats::to_text(with_short_sweeps(formats::parse_profile(read("profile.json")))));
  save("bench", formats::to_text(with_few_cases(formats::parse_bench(read("bench.json")))));
}
