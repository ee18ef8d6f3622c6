#pragma once

#include <array>
#include <vector>

#include "calibrate/probe.hpp"

namespace overlap::calibrate {

/// Two transfers at once, and the rate that each keeps while the other runs.
class ConcurrentPair {
 public:
  struct Transfer {
    model::Path path;
    Rate alone;
    Rate pace;          // for mapped stores
    Seconds latency{};  // of its span, in which it moves nothing
  };

  /// Long enough that the moments at each end, when one runs alone, are a small correction.
  static constexpr Seconds usual_length{3e-3};

  ConcurrentPair(const ProbeStreams& streams, Transfer first, Transfer second,
                 Seconds length = usual_length);
  void sample();
  /// With the bytes that these rates would move, rather than those that it has seen so far.
  void sample_as(std::array<Rate, 2> expected);
  [[nodiscard]] const Transfer& transfer(std::size_t index) const { return timed_[index].transfer; }
  [[nodiscard]] Rate rate(std::size_t index) const;

 private:
  struct TimedTransfer {
    const ProbeStream* probe_stream;
    Transfer transfer;
    runtime::Event start = runtime::make_timing_event();
    runtime::Event end = runtime::make_timing_event();
    std::vector<double> rates;
  };

  void run(std::size_t index, std::array<Bytes, 2> sizes) const;
  void run_both(std::array<Bytes, 2> sizes) const;

  std::array<TimedTransfer, 2> timed_;
  Seconds length_;
};

/// Every path beside every other.
class PathPairs final : public Probe {
 public:
  /// `rough` holds each path's rate alone.
  PathPairs(const ProbeStreams& streams, const model::Profile& rough);
  void sample() override;
  void report(model::Profile& profile) const override;

 private:
  std::vector<ConcurrentPair> pairs_;
};

/// A copy each way, at sizes from inside the host's cache to past it.
class DuplexSizes final : public Probe {
 public:
  /// `rough` holds each path's sweep.
  DuplexSizes(const ProbeStreams& streams, const model::Profile& rough);
  void sample() override;
  void report(model::Profile& profile) const override;

 private:
  struct Point {
    Seconds length;
    ConcurrentPair pair;
  };

  std::vector<Point> points_;
};

/// An H2D copy beside mapped stores at a range of paces.
class PacedStores final : public Probe {
 public:
  PacedStores(const ProbeStreams& streams, Rate copy_alone, Rate stores_alone);
  void sample() override;
  void report(model::Profile& profile) const override;

 private:
  std::vector<ConcurrentPair> pairs_;
};

}  // namespace overlap::calibrate
