#pragma once

#include <cstdint>
#include <filesystem>

namespace overlap::formats {

/// Tells other processes, while it lives, that this one means to write a name. It is a lock on a
/// hidden file beside that name, so a process that is killed leaves no claim behind.
class NameLock {
 public:
  enum class Result : std::uint8_t { Held, Taken, NoLocks };

  explicit NameLock(const std::filesystem::path& name);
  NameLock(const NameLock&) = delete;
  NameLock& operator=(const NameLock&) = delete;
  ~NameLock();

  [[nodiscard]] Result result() const { return result_; }

 private:
  std::filesystem::path marker_;
  int descriptor_;
  Result result_ = Result::NoLocks;
};

}  // namespace overlap::formats
