#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>
#include <zlib.h>

#include "kernels/spmv/matrix/matrix_market.hpp"

namespace overlap {

/// A file that lasts as long as this object.
class ScratchFile {
 public:
  explicit ScratchFile(std::string_view bytes, std::string_view name = "scratch.mtx")
      : path_(fmt::format("{}{}-{}", testing::TempDir(), getpid(), name)) {
    std::ofstream{path_, std::ios::binary} << bytes;
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

inline kernels::CsrMatrix read_bytes(std::string_view bytes) {
  return kernels::read_matrix_market(ScratchFile{bytes}.path());
}

/// A banner of this kind, such as "array real general", and then the body.
inline std::string market_text(std::string_view kind, std::string_view body) {
  return fmt::format("%%MatrixMarket matrix {}\n{}", kind, body);
}

inline std::string gzipped(std::string_view text) {
  const ScratchFile scratch{"", "scratch.gz"};
  gzFile file = gzopen(scratch.path().c_str(), "wb1");
  gzfwrite(text.data(), 1, text.size(), file);
  gzclose(file);
  std::ifstream stream{scratch.path(), std::ios::binary};
  return {std::istreambuf_iterator<char>{stream}, {}};
}

}  // namespace overlap
