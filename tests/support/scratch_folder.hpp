#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <string>

namespace overlap::test {

/// A folder of its own for one test, removed afterwards.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directory(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }
  [[nodiscard]] std::string write(const std::string& name, const std::string& text) const {
    std::ofstream{path_ / name, std::ios::binary} << text;
    return *this / name;
  }
  [[nodiscard]] auto entries() const {
    return std::distance(std::filesystem::directory_iterator{path_}, {});
  }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() /
                                ("overlap-test-" + std::to_string(std::random_device{}()));
};

}  // namespace overlap::test
