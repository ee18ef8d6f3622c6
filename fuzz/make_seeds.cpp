// Usage: make_seeds RUN
// Cuts a recorded run down to files small enough to mutate, and saves them under seeds/.
// Being made afresh, they follow the file formats.

#include <algorithm>
#include <filesystem>
#include <set>

#include "overlap/records/bench_file.hpp"
#include "overlap/records/profile_file.hpp"

namespace overlap {
namespace {

namespace fs = std::filesystem;

void save(const fs::path& kind, std::string_view text) {
  fs::create_directories("seeds" / kind);
  write_atomically("seeds" / kind / "seed.json", text);
}

ProfileRecord with_short_sweeps(ProfileRecord record) {
  for (PathProfile& path : record.profile.paths.values) {
    std::erase_if(path.sweep, [](const SweepPoint& point) {
      return point.transfers > 1 || point.size < 8_MiB;
    });
  }
  return record;
}

/// The first problem, with one short case of each strategy.
BenchRecord with_few_cases(BenchRecord record) {
  record.problems.resize(1);
  std::vector<CaseRecord>& cases = record.problems.front().cases;
  std::ranges::reverse(cases);
  std::set<Strategy> seen;
  std::erase_if(cases, [&](const CaseRecord& each) {
    return each.chunks > 2 || !seen.insert(each.strategy).second;
  });
  for (CaseRecord& each : cases) each.samples.resize(1);
  return record;
}

}  // namespace
}  // namespace overlap

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): abort says enough
  using namespace overlap;
  if (count != 2) return 2;
  const auto read = [&](const char* name) {
    return read_document(std::filesystem::path{arguments[1]} / name, 256_MB);
  };
  save("profile", to_text(with_short_sweeps(parse_profile(read("profile.json")))));
  save("bench", to_text(with_few_cases(parse_bench(read("bench.json")))));
}
