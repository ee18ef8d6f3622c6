#include "overlap/cluster/sharing.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <string>

#include "overlap/cluster/worker.hpp"

namespace overlap {
namespace {

constexpr int rounds = 7;
constexpr int timed_blocks = 12;

/// What the lanes that run at once know of each other.
struct Heat {
  std::atomic<std::size_t> absent;
  std::atomic<std::size_t> unfinished;
  std::atomic<bool> abandoned{false};

  explicit Heat(std::size_t lanes) : absent(lanes), unfinished(lanes) {}
};

/// Every lane is copying from before any starts its clock until all have stopped theirs. Otherwise
/// the slowest would end with the link to itself.
Rate time_copies(Copier& copier, Way way, Heat& heat) {
  try {
    --heat.absent;
    do {
      copier.copy(way);
    } while (heat.absent > 0 && !heat.abandoned);

    const auto start = std::chrono::steady_clock::now();
    Bytes moved;
    for (int block = 0; block < timed_blocks; ++block) moved += copier.copy(way);
    const Rate rate = moved / Seconds{std::chrono::steady_clock::now() - start};

    --heat.unfinished;
    while (heat.unfinished > 0 && !heat.abandoned) copier.copy(way);
    return rate;
  } catch (...) {
    heat.abandoned = true;
    throw;
  }
}

/// One listing: its thread, its copier and its samples.
class Lane {
 public:
  Lane(int device, const MakeCopier& make_copier) : device_(device) {
    worker_.run([&] { copier_ = make_copier(device); });
  }
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() {
    worker_.start([this] { copier_.reset(); });
  }

  void sample_alone(Way way) {
    Heat heat{1};
    worker_.run([&] { sample(way, heat, samples(way).alone); });
  }
  std::future<void> start_together(Way way, const std::shared_ptr<Heat>& heat) {
    return worker_.start([this, way, heat] { sample(way, *heat, samples(way).together); });
  }
  [[nodiscard]] Sharing result() const {
    return {device_, SharedRate::of(in_.alone, in_.together),
            SharedRate::of(out_.alone, out_.together)};
  }

 private:
  struct Samples {
    std::vector<double> alone;
    std::vector<double> together;
  };

  Samples& samples(Way way) { return way == Way::In ? in_ : out_; }
  void sample(Way way, Heat& heat, std::vector<double>& rates) {
    rates.push_back(time_copies(*copier_, way, heat).bytes_per_second);
  }

  int device_;
  std::unique_ptr<Copier> copier_;
  Samples in_;
  Samples out_;
  Worker worker_;  // last, so that its tasks end before what they use
};

void sample_together(std::deque<Lane>& lanes, Way way) {
  const auto heat = std::make_shared<Heat>(lanes.size());
  try {
    std::vector<std::future<void>> running;
    running.reserve(lanes.size());
    for (Lane& lane : lanes) running.push_back(lane.start_together(way, heat));
    for (std::future<void>& each : running) each.get();
  } catch (...) {
    heat->abandoned = true;
    throw;
  }
}

}  // namespace

SharedRate SharedRate::of(const std::vector<double>& alone, const std::vector<double>& together) {
  std::vector<double> ratios(alone.size());
  std::ranges::transform(together, alone, ratios.begin(), std::divides{});
  return {{quantile(alone, 0.5)}, {quantile(together, 0.5)}, std::min(quantile(ratios, 0.5), 1.0)};
}

std::vector<Sharing> measure_sharing(std::span<const int> devices, const MakeCopier& make_copier,
                                     const Progress& progress) {
  progress("copying at once: setting up");
  std::deque<Lane> lanes;  // made one by one, since libnuma fills its tables without a lock
  for (const int device : devices) lanes.emplace_back(device, make_copier);

  for (int round = 1; round <= rounds; ++round) {
    for (const Way way : {Way::In, Way::Out}) {
      progress("copying at once: round " + std::to_string(round));
      for (Lane& lane : lanes) lane.sample_alone(way);
      sample_together(lanes, way);
    }
  }
  std::vector<Sharing> listings(lanes.size());
  std::ranges::transform(lanes, listings.begin(), &Lane::result);
  return listings;
}

SharedLink shared_link_of(int device, std::span<const Sharing> listings) {
  const auto repeats = static_cast<double>(std::ranges::count(listings, device, &Sharing::device));
  SharedLink link{listings.size(), 0, 0};
  for (const Sharing& listing : listings) {
    if (listing.device != device) continue;
    link.kept_in += listing.in.kept / repeats;
    link.kept_out += listing.out.kept / repeats;
  }
  return link;
}

}  // namespace overlap
