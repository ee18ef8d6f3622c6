#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "overlap/records/bench_file.hpp"
#include "overlap/records/profile_file.hpp"

namespace overlap {

enum class Trend : std::uint8_t { Same, Faster, Slower, Wrong, Removed, Added };
inline constexpr Names<Trend, 6> trend_names{
    "trend", {"same", "faster", "slower", "wrong", "removed", "added"}};

/// One measurement, in two files.
struct Change {
  std::string name;
  std::optional<Spread> before;
  std::optional<Spread> after;
  bool wrong = false;  // a result failed its check in either, so its time means nothing

  /// Times are the same while their interquartile ranges meet.
  [[nodiscard]] Trend trend() const;
  /// Of the median, as a share; above zero is slower. Empty unless both files have it.
  [[nodiscard]] std::optional<double> growth() const;
};

/// In the first file's order, and then what only the second has.
std::vector<Change> changes(const Profile& before, const Profile& after);
std::vector<Change> changes(const BenchRecord& before, const BenchRecord& after);

}  // namespace overlap
