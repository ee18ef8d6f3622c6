// Uses each installed header of release 0.1. Do not change it to suit a later one.

#include <cstdio>
#include <vector>

#include <overlap/analysis/select.hpp>
#include <overlap/library/job.hpp>
#include <overlap/library/memory.hpp>
#include <overlap/library/runner.hpp>
#include <overlap/library/sequence.hpp>
#include <overlap/library/skeleton_kernels.cuh>
#include <overlap/overlap.hpp>
#include <overlap/plan/buffer.hpp>
#include <overlap/plan/errors.hpp>
#include <overlap/plan/names.hpp>
#include <overlap/plan/region.hpp>
#include <overlap/plan/units.hpp>
#include <overlap/plan/workload.hpp>
#include <overlap/runtime/check.hpp>
#include <overlap/runtime/pacer.cuh>
#include <overlap/skeletons.cuh>
#include <overlap/strategies/kinds.hpp>

using namespace overlap;

namespace {

// The user's own names, which no header may make ambiguous.
struct Profile {
  int model, plan, runtime;
};
constexpr std::size_t kernels = 1'000'000;

__global__ void twice(const float* in, float* out, std::size_t begin, std::size_t end, Pace pace) {
  const Pacer pacer{pace};
  for (std::size_t i = begin + blockIdx.x * blockDim.x + threadIdx.x; i < end;
       i += gridDim.x * blockDim.x) {
    pacer.wait(i - begin, end - begin);
    out[i] = 2 * in[i];
  }
}

class Twice final : public Problem {
 public:
  Twice()
      : Problem({Buffer::of<float>("in", Direction::In, kernels),
                 Buffer::of<float>("out", Direction::Out, kernels)}) {}

  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override {
    std::vector<Piece> pieces;
    for (const Range range : split_evenly(kernels, chunks)) pieces.push_back({{0, 1}, range});
    return pieces;
  }
  [[nodiscard]] Footprint footprint(const Launch& launch) const override {
    const Region region = elements<float>(launch.piece.columns);
    return {
        .reads = {{0, region}}, .writes = {{1, region}}, .rounds = 2, .crowded = true, .layers = 4};
  }
  [[nodiscard]] bool can_pace() const override { return true; }
  void fill(const Arrays& arrays) const override {
    std::fill_n(arrays.row<float>(0), kernels, 1.0F);
  }
  void reference(const Piece& piece, const Arrays& arrays) const override {
    std::fill_n(arrays.row<float>(1) + piece.columns.begin, piece.columns.size(), 2.0F);
  }
  [[nodiscard]] double tolerance(BufferId /*buffer*/, std::size_t /*column*/) const override {
    return 0;
  }
  [[nodiscard]] Launcher launcher() const override {
    return [](const Launch& launch, const Arrays& arrays, StreamHandle stream) {
      const Range items = launch.piece.columns;
      twice<<<32, 256, 0, stream>>>(arrays.row<float>(0), arrays.row<float>(1), items.begin,
                                    items.end, Pace::of(launch, 4_B * items.size()));
    };
  }
};

std::size_t count_faults(const std::vector<SweptCase>& cases) {
  return std::ranges::count_if(cases, [](const SweptCase& each) { return !each.fault.empty(); });
}

}  // namespace

int main() try {
  [[maybe_unused]] const Profile own{};
  PinnedVector<float> x(kernels, 1);
  std::vector<float> y(kernels);
  const Registration pinned{y};
  Job job{x.size()};
  const Handle<const float> in = job.in("x", x, halo(1, 1).rereads(2));
  const Handle<float> out = job.out("y", y, split(1));
  job.keeps_pace();
  job.on_gpu([=](const Chunk& chunk) {
    twice<<<chunk.strided_grid(256), 256, 0, chunk.stream>>>(chunk[in], chunk[out], chunk.begin,
                                                             chunk.end, Pace::of(chunk.pace));
    OVERLAP_CUDA(cudaGetLastError());
  });
  job.on_cpu([=](const Chunk& chunk) { std::fill_n(chunk[out] + chunk.begin, chunk.size(), 2.0F); },
             1e-6);

  Runner{job, {Strategy::Hybrid, 4, 100_MB}}.run();
  Runner{Sequence{}.then(job).fetch(y)}.run();
  Runner{Batch{}.add(job)}.run_traced();
  const float sum = reduce(y, 0.0F, [] __device__(float a, float b) { return a + b; }).run();
  const std::size_t faults =
      count_faults(bench(job, "job")) + count_faults(bench(Twice{}, "problem"));
  const auto ranked =
      select(job, "job", {{"here", profile_path()}}, {.kernel_time = Seconds{1e-5}});
  std::printf("sum %g, %zu faults, %s\n", sum, faults, ranked.at(0).name.c_str());
  return sum == 2 * kernels && faults == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
