#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "plan/progress.hpp"

namespace overlap::calibrate {

/// Keeps this host's other overlap processes from calibrating a GPU at the same time. It waits for
/// the one that holds the lock, but no more than a few minutes. Without a lock file it does
/// nothing.
class GpuLock {
 public:
  explicit GpuLock(const std::string& gpu_uuid, const plan::Progress& progress = {});

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace overlap::calibrate
