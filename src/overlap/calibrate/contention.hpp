#pragma once

#include <array>
#include <functional>
#include <vector>

#include "overlap/calibrate/rig.hpp"

namespace overlap {

/// Enqueues a kernel that stores so many bytes to a side's mapped memory, at a pace.
using PacedKernel = std::function<void(const Side&, Bytes, Rate)>;

/// Two transfers at once, and the rate that each keeps while the other runs.
class Race {
 public:
  struct Runner {
    Path path;
    Rate alone;
    Rate pace;              // for mapped stores
    Seconds latency{};      // of its span, in which it moves nothing
    bool in_place = false;  // it is a copy in, of the memory that the other writes
    PacedKernel paced_kernel = &Side::enqueue_paced_stores;
  };

  /// Long enough that the moments at each end, when one runs alone, are a small correction.
  static constexpr Seconds usual_length{3e-3};

  Race(const Rig& rig, Runner first, Runner second, Seconds length = usual_length);
  void sample();
  /// With the bytes that these rates would move, rather than those that it has seen so far.
  void sample_as(std::array<Rate, 2> expected);
  [[nodiscard]] const Runner& runner(std::size_t index) const { return lanes_[index].runner; }
  [[nodiscard]] Rate rate(std::size_t index) const;

 private:
  struct Lane {
    const Side* side;
    Runner runner;
    Event start = make_timing_event();
    Event end = make_timing_event();
    std::vector<double> rates;
  };

  void run(std::size_t index, std::array<Bytes, 2> sizes) const;
  void run_both(std::array<Bytes, 2> sizes) const;

  std::array<Lane, 2> lanes_;
  Seconds length_;
};

/// Every path beside every other.
class PathPairs final : public Probe {
 public:
  /// `rough` holds each path's rate alone.
  PathPairs(const Rig& rig, const Profile& rough);
  void sample() override;
  void report(Profile& profile) const override;

 private:
  std::vector<Race> races_;
};

/// A copy each way, at sizes from inside the host's cache to past it, on two buffers and on one.
class DuplexSizes final : public Probe {
 public:
  /// `rough` holds each path's sweep.
  DuplexSizes(const Rig& rig, const Profile& rough);
  void sample() override;
  void report(Profile& profile) const override;

 private:
  struct Point {
    Seconds length;
    Race apart;
    Race in_place;
  };

  std::vector<Point> points_;
};

/// An inbound copy beside mapped stores at a range of paces.
class PacedStores final : public Probe {
 public:
  PacedStores(const Rig& rig, Rate copy_alone, Rate stores_alone,
              Seconds length = Race::usual_length,
              const PacedKernel& kernel = &Side::enqueue_paced_stores);
  void sample() override;
  void report(Profile& profile) const override { profile.paced_stores = points(); }
  [[nodiscard]] std::vector<PacedPoint> points() const;

 private:
  std::vector<Race> races_;
};

}  // namespace overlap
