#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "model/profile.hpp"
#include "plan/progress.hpp"

// What each GPU keeps of its rate while all copy at once. It needs no CUDA, so tests run it on
// fakes.

namespace overlap::calibrate {

/// Copies to and from one GPU. It is made, used and destroyed on one thread.
class Copier {
 public:
  virtual ~Copier() = default;
  /// Moves one block, waits for it, and returns its size.
  virtual Bytes copy(plan::BusDirection direction) = 0;
};

using MakeCopier = std::function<std::unique_ptr<Copier>(int device)>;

struct SharedRate {
  Rate alone;
  Rate together;
  /// The median of each round's ratio, in which drift cancels. At most 1.
  double kept = 1;

  /// From one sample of each for every round.
  static SharedRate of(const std::vector<double>& alone, const std::vector<double>& together);
};

struct Sharing {
  int device = 0;
  SharedRate h2d;
  SharedRate d2h;
};

/// One result for each listing, in order. A device that is listed twice copies twice at once.
std::vector<Sharing> measure_sharing(std::span<const int> devices, const MakeCopier& make_copier,
                                     const plan::Progress& progress = {});

/// For the profile of one of the devices: the mean of its listings.
model::SharedLink shared_link_of(int device, std::span<const Sharing> listings);

}  // namespace overlap::calibrate
