#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "overlap/model/statistics.hpp"
#include "overlap/plan/names.hpp"
#include "overlap/plan/plan.hpp"

namespace overlap {

enum class Path : std::uint8_t {
  CopyIn,
  CopyOut,
  MappedRead,
  MappedWrite,
  PageableIn,
  PageableOut,
  StagedIn,
  StagedOut
};

inline constexpr Names<Path, 8> path_names{
    "path",
    {"copy_in", "copy_out", "mapped_read", "mapped_write", "pageable_in", "pageable_out",
     "staged_in", "staged_out"}};

/// Inbound and outbound paths alternate.
constexpr Way way_of(Path path) { return static_cast<int>(path) % 2 == 0 ? Way::In : Way::Out; }
constexpr bool is_pageable(Path path) {
  return path == Path::PageableIn || path == Path::PageableOut;
}
constexpr bool is_staged(Path path) { return path == Path::StagedIn || path == Path::StagedOut; }
/// Whether the host's cores copy the data too, and so set the rate.
constexpr bool crosses_cpu(Path path) { return is_pageable(path) || is_staged(path); }

template <class T>
struct PerPath {
  std::array<T, path_names.names.size()> values{};

  T& operator[](Path path) { return values[static_cast<std::size_t>(path)]; }
  const T& operator[](Path path) const { return values[static_cast<std::size_t>(path)]; }
};

/// B bytes in n transfers take `latency + B / rate + gap (n - 1)`: LogGP's L+o, 1/G and g.
struct LinearFit {
  Seconds latency{};
  Rate rate;
  Seconds gap{};
  double error = 0;  // root mean square, relative
};

struct SweepPoint {
  Bytes size;
  std::size_t transfers = 1;
  Spread time;
};

struct SizeRange {
  Bytes smallest;
  Bytes largest;
};

struct PathProfile {
  LinearFit fit;
  std::vector<SweepPoint> sweep;
  /// Its rate while each other path is busy. Its own entry is its rate alone, at the same size.
  PerPath<Rate> beside;
  /// How long a copy's set-up waits behind this path's traffic, at its heaviest.
  Seconds queueing{};

  /// The sizes that were measured. Both are zero if none was.
  [[nodiscard]] SizeRange range() const;
};

/// The rates of the two directions while both are busy.
struct Duplex {
  Rate in;
  Rate out;
};

/// An inbound copy beside a kernel that tries to store to mapped memory at the offered rate.
struct PacedPoint {
  Rate offered;
  Duplex achieved;
};

struct PitchedPoint {
  Bytes row;
  Rate in;
  Rate out;
};

/// A pair of rates that depends on how much of the data the host's cache can hold.
struct SizedPoint {
  Bytes size;
  Rate in;
  Rate out;
};

/// A factor that depends on how much of the data the host's cache can hold.
struct SizedGain {
  Bytes size;
  double gain = 1;
};

/// The share of a kernel's stores that `Profile::sparse_misaligned_cost` is for.
constexpr double sparse_share = 0.125;

/// The share of its rate alone that each direction keeps.
struct Kept {
  double in = 1;
  double out = 1;
};

/// The fixed costs of running a plan. docs/model.md draws where each falls.
struct Overheads {
  // The host's time in each call.
  Seconds enqueue_run{};  // once a run
  Seconds enqueue_copy_in{};
  Seconds enqueue_copy_out{};
  Seconds enqueue_launch{};
  Seconds enqueue_event{};  // a record or a wait
  Seconds sync{};           // on a stream that has finished
  // The device's time before an operation moves data or computes.
  Seconds setup_copy_in{};
  Seconds setup_copy_out{};
  Seconds setup_launch{};
  Seconds first_load{};  // from mapped memory
  Seconds last_store{};  // to mapped memory
  // Delays between operations.
  Seconds engine_switch{};  // within a stream
  Seconds handoff{};        // from one stream to another
  Seconds signal{};         // to the stream that records an event
  Seconds wait{};           // to the stream that waits for one, even if it has fired
  Seconds completion{};     // until the host sees the end
  Seconds copy_wait{};      // as `wait`, before a copy
  /// The host's further time for a copy whose bytes it embeds in the command, at the most bytes.
  Seconds enqueue_embedded{};
};

struct OverheadField {
  std::string_view name;
  Seconds Overheads::* member;
};

inline constexpr std::array overhead_fields{
    OverheadField{"enqueue_run", &Overheads::enqueue_run},
    OverheadField{"enqueue_copy_in", &Overheads::enqueue_copy_in},
    OverheadField{"enqueue_copy_out", &Overheads::enqueue_copy_out},
    OverheadField{"enqueue_launch", &Overheads::enqueue_launch},
    OverheadField{"enqueue_event", &Overheads::enqueue_event},
    OverheadField{"sync", &Overheads::sync},
    OverheadField{"setup_copy_in", &Overheads::setup_copy_in},
    OverheadField{"setup_copy_out", &Overheads::setup_copy_out},
    OverheadField{"setup_launch", &Overheads::setup_launch},
    OverheadField{"first_load", &Overheads::first_load},
    OverheadField{"last_store", &Overheads::last_store},
    OverheadField{"engine_switch", &Overheads::engine_switch},
    OverheadField{"handoff", &Overheads::handoff},
    OverheadField{"signal", &Overheads::signal},
    OverheadField{"wait", &Overheads::wait},
    OverheadField{"completion", &Overheads::completion},
    OverheadField{"copy_wait", &Overheads::copy_wait},
    OverheadField{"enqueue_embedded", &Overheads::enqueue_embedded},
};

/// What can run at once: the three classes of the 2014 model.
enum class DeviceClass : std::uint8_t { TwoEngines, OneEngine, ImplicitSync };

inline constexpr Names<DeviceClass, 3> device_class_names{
    "device class", {"two-engines", "one-engine", "implicit-sync"}};

/// Nine in ten measurements should fall between these multiples of their predictions.
struct Margins {
  double low = 1;
  double high = 1;
};

/// The share of its rate alone that a copy kept while this many of the node's GPUs copied at once.
struct SharedLink {
  std::size_t gpus = 1;
  double kept_in = 1;
  double kept_out = 1;
};

/// All that the model knows of a machine.
struct Profile {
  PerPath<PathProfile> paths;
  std::vector<Duplex> mapped_mixes;  // one kernel that both loads and stores
  std::vector<PacedPoint> paced_stores;
  std::vector<PitchedPoint> pitched_copies;
  Duplex misaligned;  // mapped loads alone and mapped stores alone, in runs that straddle lines
  double gathers_per_second = 0;
  Bytes inline_copy_limit;  // an inbound copy this small goes to the compute engine instead
  /// How much of their lockstep blocks keep when several share a multiprocessor and are served in
  /// turn.
  double crowd_lockstep = 1;
  DeviceClass device_class = DeviceClass::TwoEngines;
  double copy_hidden_by_kernel = 1;  // the share of a copy that a kernel of equal length hides
  Rate pinning;
  Rate registering;  // and releasing again
  Overheads streams;
  Overheads graph;
  Margins margins;
  SharedLink shared_link;
  std::vector<SizedPoint> duplex_copies;     // one each way at once, by the bytes of both
  std::vector<SizedPoint> misaligned_sizes;  // as `misaligned`, which is the largest
  Bytes embedded_copy_limit;                 // for an inbound copy on an idle stream
  double lone_lockstep = 1;                  // as `crowd_lockstep`, for blocks that are no crowd
  /// The share of their overlap that loads and compute lose when they take equally long.
  double convoy = 0;
  Seconds line_queue{};  // for each of a launch's `queued_lines`
  /// How long a copy's set-up waits behind mapped stores that just fill their path.
  Seconds paced_queueing{};
  /// What misaligning a few stores costs, over what misaligning all does. Each holds up those
  /// behind it while the host fetches its line, and only close ones share that wait.
  double sparse_misaligned_cost = sparse_share;
  /// How much faster memory is read if the GPU has just written it, and so left it in the host's
  /// cache.
  std::vector<SizedGain> read_back;
  std::vector<SizedPoint> in_place_copies;  // as `duplex_copies`, but both of the same memory
  /// How long a launch that starts beside others holds up the cores and the paths that it uses.
  Seconds launch_stall{};
  Seconds plain_call{};  // the host's time for one, which only shows how far a bench has drifted
  /// How many times as hard misaligned stores press on a copy in as aligned ones do, each at the
  /// same share of their own rate. The host must fetch their lines while it fetches the copy's.
  std::vector<SizedGain> misaligned_pressure;

  [[nodiscard]] Rate alone(Path path) const { return paths[path].beside[path]; }
  /// Bytes a second, by the logarithm of the size.
  [[nodiscard]] Curve rate_by_size(Path path) const;
  /// The rate alone while `volume` bytes cross in all: host caches make small volumes faster.
  [[nodiscard]] Rate alone(Path path, Bytes volume) const;
  [[nodiscard]] double kept(Path path, Path beside) const;
  /// By copies each way at once, while `volume` bytes cross in all.
  [[nodiscard]] Kept kept_in_duplex(Bytes volume) const;
  /// The same if the output overwrites `in_place` of the input.
  [[nodiscard]] Kept kept_in_duplex(Volume volume, Bytes in_place) const;
  [[nodiscard]] Duplex misaligned_at(Volume volume) const;
  /// The share of these stores that, in effect, go at the misaligned rate.
  [[nodiscard]] double misaligned_share(const Traffic& stores) const;
  /// As `misaligned_pressure`, for stores of which any part is misaligned.
  [[nodiscard]] double pressure_of(const Traffic& stores, Volume volume) const;
  /// Over all of the input.
  [[nodiscard]] double read_back_gain(Volume volume, Bytes in_place) const;
  [[nodiscard]] const Overheads& overheads(Submission submission) const {
    return submission == Submission::Graph ? graph : streams;
  }
};

}  // namespace overlap
