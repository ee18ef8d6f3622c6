#include "cli/link.hpp"

namespace overlap::cli {
namespace {

[[noreturn]] void refuse() {
  throw InputError(
      "--link needs MPI, and this program was built without. Install one, such as libopenmpi-dev, "
      "and build again");
}

}  // namespace

int calibrate_link(const std::filesystem::path& /*file*/, Format /*format*/, Console& /*console*/) {
  refuse();
}

int bench_link(std::span<const harness::BenchItem> /*items*/,
               const harness::BenchOptions& /*options*/, int /*device*/,
               const std::filesystem::path& /*file*/, Format /*format*/, Console& /*console*/) {
  refuse();
}

}  // namespace overlap::cli
