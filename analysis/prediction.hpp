#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/profile_file.hpp"
#include "formats/workload_file.hpp"
#include "model/assumed.hpp"
#include "model/ranking.hpp"

namespace overlap::analysis {

/// What a prediction is about.
struct WorkloadInput {
  std::shared_ptr<const Workload> workload;
  model::TaskTimes times;
  std::vector<std::string> assumptions;
  // What only a workload file can say.
  bool has_jobs = false;
  Bytes budget;
  std::vector<formats::GpuEntry> gpus;
};

/// One kernel, known only by its bytes each way and its time. Throws `InputError` if nothing
/// crosses.
WorkloadInput plain_workload(Volume volume, Seconds kernel_time, Memory memory);

/// A GPU's bus, and where its figures came from.
struct DescribedBus : model::AssumedProfile {
  std::string origin;
  std::optional<Bytes> gpu_memory;
  std::vector<std::string> warnings;

  /// From typed figures alone.
  static DescribedBus of(const model::BusFigures& figures);
  /// A measured one, scaled to agree with whichever figures are given.
  static DescribedBus of(formats::ProfileRecord record, const model::BusFigures& figures = {});
};

struct LeftOutPlan {
  Strategy strategy;
  std::size_t chunks;
  std::string reason;
};

/// What `predict` found.
struct Answer {
  Volume volume;
  Seconds kernel_time;
  Seconds floor;
  std::optional<Seconds> explicit_time;  // unless it is over the budget
  std::vector<model::Prediction> ranked;
  std::vector<LeftOutPlan> left_out;
  std::string bus;
  std::vector<std::string> assumptions;
  std::vector<std::string> warnings;

  // For several kernels.
  Bytes bytes_apart;
  std::vector<Seconds> times_apart;
  std::vector<std::string> jobs;  // their names, if they are independent
};

/// Ranks the plans for a workload that is split over the buses. It gives each strategy's best,
/// unless `list_all` is set or the question names chunk counts. Throws `InputError` if no plan
/// fits.
Answer predict(const WorkloadInput& input, std::span<const DescribedBus> buses,
               model::Question question, bool list_all = false);

}  // namespace overlap::analysis
