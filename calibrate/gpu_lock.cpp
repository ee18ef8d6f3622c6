#include "calibrate/gpu_lock.hpp"

#include <cerrno>
#include <chrono>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>

namespace overlap::calibrate {
namespace {

/// In /tmp rather than TMPDIR, which a batch system sets for each job. Any user can lock it.
std::FILE* open_lock_file(const std::string& gpu_uuid) {
  const std::string path = "/tmp/overlap-" + gpu_uuid + ".lock";
  constexpr int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  int descriptor = open(path.c_str(), flags);  // O_CREAT is refused on another user's file
  if (descriptor < 0) descriptor = open(path.c_str(), flags | O_CREAT, 0444);
  return descriptor < 0 ? nullptr : fdopen(descriptor, "r");
}

}  // namespace

GpuLock::GpuLock(const std::string& gpu_uuid, const plan::Progress& progress)
    : file_(open_lock_file(gpu_uuid), std::fclose) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes{5};
  while (file_ && flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < deadline) {
    progress("waiting for another process to finish calibrating this GPU");
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  }
}

}  // namespace overlap::calibrate
