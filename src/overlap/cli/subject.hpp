#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "overlap/cli/command.hpp"
#include "overlap/kernels/suite.hpp"
#include "overlap/records/workload_file.hpp"

namespace overlap::cli {

/// What a prediction is about.
struct Subject {
  std::shared_ptr<const Workload> workload;
  TaskTimes times;
  std::vector<std::string> assumptions;
  // What only a workload file can say.
  bool has_jobs = false;
  Bytes budget;
  std::vector<GpuEntry> gpus;
};

/// The three ways to describe it: bytes and a time, a workload file, or one of the suite's kernels.
class SubjectOptions {
 public:
  void declare(Options& options);
  /// A suite kernel is scaled from `default_bench` unless the options name another.
  [[nodiscard]] Subject load(const std::optional<std::string>& default_bench) const;

 private:
  [[nodiscard]] Subject from_sizes() const;
  [[nodiscard]] Subject from_file() const;
  [[nodiscard]] Subject from_suite(const std::string& bench_source) const;

  std::optional<Bytes> in_;
  std::optional<Bytes> out_;
  std::optional<Seconds> kernel_time_;
  std::optional<Memory> memory_;
  std::vector<std::string> files_;
  std::optional<std::string> named_file_;
  const SuiteKernel* kernel_ = nullptr;
  std::optional<Dimensions> size_;
  std::optional<std::string> bench_;
};

}  // namespace overlap::cli
