#include "bench/suite/google_benchmark.hpp"

#include <algorithm>
#include <exception>
#include <mutex>
#include <sstream>

#include <benchmark/benchmark.h>

namespace overlap::harness {
namespace {

/// Each flag takes its default from the environment, and only a command line overrides that. A
/// version that lacks one of these flags ignores it.
void initialize() {
  static std::once_flag once;
  std::call_once(once, [] {
    static std::vector<std::string> words{"overlap",
                                          "--benchmark_enable_random_interleaving=true",
                                          "--benchmark_list_tests=false",
                                          "--benchmark_dry_run=false",
                                          "--benchmark_report_aggregates_only=false",
                                          "--benchmark_display_aggregates_only=false",
                                          "--benchmark_min_warmup_time=0",
                                          "--benchmark_perf_counters=",
                                          "--benchmark_out=",
                                          "--benchmark_out_format=json",
                                          "--benchmark_format=console",
                                          "--benchmark_color=auto",
                                          "--benchmark_time_unit=ns",
                                          "--v=0"};
    std::vector<char*> arguments(words.size());
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    int count = static_cast<int>(arguments.size());
    benchmark::Initialize(&count, arguments.data());
  });
}

class Collector final : public benchmark::BenchmarkReporter {
 public:
  explicit Collector(std::size_t count) : samples(count) {}

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      samples[std::stoul(run.run_name.function_name)].emplace_back(run.real_accumulated_time);
    }
  }

  std::vector<std::vector<Seconds>> samples;
};

}  // namespace

std::vector<std::vector<Seconds>> sample_with_google_benchmark(std::size_t cases, int repetitions,
                                                               const TakeSample& take_sample) {
  initialize();
  std::exception_ptr failure;  // Google Benchmark is not made to be thrown through
  for (std::size_t index = 0; index < cases; ++index) {
    const auto body = [&, index](benchmark::State& state) {
      while (state.KeepRunning()) {
        try {
          if (failure) continue;
          state.SetIterationTime(take_sample(index).count());
        } catch (...) {
          failure = std::current_exception();
        }
      }
    };
    benchmark::RegisterBenchmark(std::to_string(index).c_str(), body)
        ->UseManualTime()
        ->Iterations(1)
        ->Repetitions(repetitions);
  }
  Collector collector{cases};
  benchmark::RunSpecifiedBenchmarks(&collector, ".");
  benchmark::ClearRegisteredBenchmarks();
  if (failure) std::rethrow_exception(failure);
  return collector.samples;
}

std::string google_benchmark_context() {
  initialize();
  std::ostringstream text;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&text);
  reporter.ReportContext({});
  const std::string opening = text.str();  // {"context": {...}, "benchmarks": [
  const std::size_t first = opening.find('{', 1);
  return opening.substr(first, opening.rfind('}') + 1 - first);
}

}  // namespace overlap::harness
