#include "calibrate/sharing.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <string>

#include "calibrate/worker_thread.hpp"

namespace overlap::calibrate {
namespace {

constexpr int rounds = 7;
constexpr int timed_blocks = 12;

/// What the threads that run at once know of each other.
struct Rendezvous {
  std::atomic<std::size_t> absent;
  std::atomic<std::size_t> unfinished;
  std::atomic<bool> abandoned{false};

  explicit Rendezvous(std::size_t threads) : absent(threads), unfinished(threads) {}
};

/// Every thread is copying from before any starts its clock until all have stopped theirs.
/// Otherwise the slowest would end with the link to itself.
Rate time_copies(Copier& copier, plan::BusDirection direction, Rendezvous& rendezvous) {
  try {
    --rendezvous.absent;
    do {
      copier.copy(direction);
    } while (rendezvous.absent > 0 && !rendezvous.abandoned);

    const auto start = std::chrono::steady_clock::now();
    Bytes moved;
    for (int block = 0; block < timed_blocks; ++block) moved += copier.copy(direction);
    const Rate rate = moved / Seconds{std::chrono::steady_clock::now() - start};

    --rendezvous.unfinished;
    while (rendezvous.unfinished > 0 && !rendezvous.abandoned) copier.copy(direction);
    return rate;
  } catch (...) {
    rendezvous.abandoned = true;
    throw;
  }
}

/// One listing: its thread, its copier and its samples.
class CopyThread {
 public:
  CopyThread(int device, const MakeCopier& make_copier) : device_(device) {
    worker_.run([&] { copier_ = make_copier(device); });
  }
  CopyThread(const CopyThread&) = delete;
  CopyThread& operator=(const CopyThread&) = delete;
  ~CopyThread() {
    worker_.start([this] { copier_.reset(); });
  }

  void sample_alone(plan::BusDirection direction) {
    Rendezvous rendezvous{1};
    worker_.run([&] { sample(direction, rendezvous, samples(direction).alone); });
  }
  std::future<void> start_together(plan::BusDirection direction,
                                   const std::shared_ptr<Rendezvous>& rendezvous) {
    return worker_.start([this, direction, rendezvous] {
      sample(direction, *rendezvous, samples(direction).together);
    });
  }
  [[nodiscard]] Sharing result() const {
    return {device_, SharedRate::of(h2d_.alone, h2d_.together),
            SharedRate::of(d2h_.alone, d2h_.together)};
  }

 private:
  struct Samples {
    std::vector<double> alone;
    std::vector<double> together;
  };

  Samples& samples(plan::BusDirection direction) {
    return direction == plan::BusDirection::H2D ? h2d_ : d2h_;
  }
  void sample(plan::BusDirection direction, Rendezvous& rendezvous, std::vector<double>& rates) {
    rates.push_back(time_copies(*copier_, direction, rendezvous).bytes_per_second);
  }

  int device_;
  std::unique_ptr<Copier> copier_;
  Samples h2d_;
  Samples d2h_;
  WorkerThread worker_;  // last, so that its tasks end before what they use
};

void sample_together(std::deque<CopyThread>& threads, plan::BusDirection direction) {
  const auto rendezvous = std::make_shared<Rendezvous>(threads.size());
  try {
    std::vector<std::future<void>> running;
    running.reserve(threads.size());
    for (CopyThread& thread : threads)
      running.push_back(thread.start_together(direction, rendezvous));
    for (std::future<void>& each : running) each.get();
  } catch (...) {
    rendezvous->abandoned = true;
    throw;
  }
}

}  // namespace

SharedRate SharedRate::of(const std::vector<double>& alone, const std::vector<double>& together) {
  std::vector<double> ratios(alone.size());
  std::ranges::transform(together, alone, ratios.begin(), std::divides{});
  return {{plan::quantile(alone, 0.5)},
          {plan::quantile(together, 0.5)},
          std::min(plan::quantile(ratios, 0.5), 1.0)};
}

std::vector<Sharing> measure_sharing(std::span<const int> devices, const MakeCopier& make_copier,
                                     const plan::Progress& progress) {
  progress("copying at once: setting up");
  std::deque<CopyThread> threads;  // made one by one, since libnuma fills its tables without a lock
  for (const int device : devices) threads.emplace_back(device, make_copier);

  for (int round = 1; round <= rounds; ++round) {
    for (const plan::BusDirection direction : {plan::BusDirection::H2D, plan::BusDirection::D2H}) {
      progress("copying at once: round " + std::to_string(round));
      for (CopyThread& thread : threads) thread.sample_alone(direction);
      sample_together(threads, direction);
    }
  }
  std::vector<Sharing> listings(threads.size());
  std::ranges::transform(threads, listings.begin(), &CopyThread::result);
  return listings;
}

model::SharedLink shared_link_of(int device, std::span<const Sharing> listings) {
  const auto repeats = static_cast<double>(std::ranges::count(listings, device, &Sharing::device));
  model::SharedLink link{listings.size(), 0, 0};
  for (const Sharing& listing : listings) {
    if (listing.device != device) continue;
    link.kept_h2d += listing.h2d.kept / repeats;
    link.kept_d2h += listing.d2h.kept / repeats;
  }
  return link;
}

}  // namespace overlap::calibrate
