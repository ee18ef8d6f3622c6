#pragma once

#include <cstdint>
#include <filesystem>

namespace overlap {

/// Tells other processes, while it lives, that this one means to write a name. It is a lock on a
/// hidden file beside that name, so a process that is killed leaves no claim behind.
class Claim {
 public:
  enum class Result : std::uint8_t { Held, Taken, NoLocks };

  explicit Claim(const std::filesystem::path& name);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  [[nodiscard]] Result result() const { return result_; }

 private:
  std::filesystem::path marker_;
  int descriptor_;
  Result result_ = Result::NoLocks;
};

}  // namespace overlap
