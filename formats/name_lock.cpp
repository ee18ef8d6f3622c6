#include "formats/name_lock.hpp"

#include <cerrno>

#include <fcntl.h>
#include <unistd.h>

namespace overlap::formats {

namespace {

/// The same for every spelling of the name.
std::filesystem::path marker_of(std::filesystem::path name) {
  std::error_code ignored;
  name = std::filesystem::weakly_canonical(std::filesystem::absolute(name), ignored);
  if (!name.has_filename()) name = name.parent_path();
  return name.parent_path() / ("." + name.filename().string() + ".claim");
}

}  // namespace

NameLock::NameLock(const std::filesystem::path& name)
    : marker_(marker_of(name)),
      descriptor_(open(marker_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) return;
  // Not flock, which some cluster file systems keep within a node.
  struct flock whole{};
  whole.l_type = F_WRLCK;
  if (fcntl(descriptor_, F_SETLK, &whole) == 0) {
    result_ = Result::Held;
  } else if (errno == EAGAIN || errno == EACCES) {
    result_ = Result::Taken;
  }
}

NameLock::~NameLock() {
  if (descriptor_ < 0) return;
  if (result_ != Result::Taken) unlink(marker_.c_str());
  close(descriptor_);
}

}  // namespace overlap::formats
