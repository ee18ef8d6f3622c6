#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "overlap/analysis/diagnosis.hpp"
#include "overlap/records/profile_file.hpp"

namespace overlap {

/// A figure by which like machines are compared.
struct Vital {
  std::string_view name;
  std::string_view unit;
  double (*of)(const Profile&);
  /// Healthy machines may differ by this share, however closely the rest agree.
  double tolerance;
};

template <Path path>
double gigabytes_per_second(const Profile& profile) {
  return profile.alone(path) / 1_GBps;
}

inline constexpr std::array vitals{
    Vital{"copy_in", "GB/s", gigabytes_per_second<Path::CopyIn>, 0.1},
    Vital{"copy_out", "GB/s", gigabytes_per_second<Path::CopyOut>, 0.1},
    Vital{"mapped_read", "GB/s", gigabytes_per_second<Path::MappedRead>, 0.1},
    Vital{"mapped_write", "GB/s", gigabytes_per_second<Path::MappedWrite>, 0.1},
    Vital{"two_way", "GB/s", [](const Profile& p) { return two_way_rate(p) / 1_GBps; }, 0.1},
    Vital{"latency", "us",
          [](const Profile& p) { return p.paths[Path::CopyIn].fit.latency.count() * 1e6; }, 0.3},
};

/// All that is kept of a profile, so that thousands take little memory.
struct Node {
  std::string source;
  std::string host;
  std::string gpu;
  std::array<double, vitals.size()> values{};
  std::vector<Finding> warnings;

  static Node of(std::string source, const ProfileRecord& record);
};

struct Outlier {
  const Node* node;
  const Vital* vital;
  double value;
  double median;

  [[nodiscard]] double deviation() const { return value / median - 1; }
};

/// The machines that have one model of GPU. It points into the nodes, which must outlive it.
struct Cohort {
  struct Range {
    double lowest;
    double median;
    double highest;
  };

  std::string gpu;
  std::size_t size = 0;
  std::array<Range, vitals.size()> ranges{};
  std::vector<Outlier> outliers;  // the furthest first
};

/// Of two machines that differ, neither is the odd one.
constexpr std::size_t min_cohort_for_outliers = 3;

std::vector<Cohort> survey(std::span<const Node> nodes);

}  // namespace overlap
