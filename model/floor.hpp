#pragma once

#include <span>

#include "model/outline.hpp"
#include "model/profile.hpp"

namespace overlap::model {

/// The least time that any strategy could take: the longest of the kernel alone, the input at the
/// best H2D rate, the output at the best D2H rate, and both at the best that calibration
/// saw for that mix.
Seconds floor_time(const Profile& profile, Volume volume, Seconds kernel);

/// The same for work that is split over several GPUs, if they did not disturb each other.
Seconds floor_time(std::span<const Profile> gpus, Volume volume, Seconds kernel);

/// The same for a workload, by the bytes that it needs and its kernels on the fastest of the GPUs.
Seconds floor_time(std::span<const Profile> gpus, const Workload& workload, const TaskTimes& times);

/// For a kernel that has not been timed: half the bus's least time. The plan that suits this does
/// well whether the kernel is far shorter or longer.
inline Seconds assumed_kernel_time(const Profile& profile, Volume volume) {
  return floor_time(profile, volume, {}) / 2;
}

}  // namespace overlap::model
