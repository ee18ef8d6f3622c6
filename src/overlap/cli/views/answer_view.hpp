#pragma once

#include <string>
#include <vector>

#include "overlap/cli/output.hpp"
#include "overlap/model/ranking.hpp"

namespace overlap::cli {

/// What `predict` found.
struct Answer {
  Volume volume;
  Seconds kernel_time;
  Seconds floor;
  std::optional<Seconds> explicit_time;  // unless it is over the budget
  std::vector<Prediction> ranked;
  std::string bus;
  std::vector<std::string> assumptions;
  std::vector<std::string> warnings;

  // For several kernels.
  Bytes bytes_apart;
  std::vector<Seconds> times_apart;
  std::vector<std::string> jobs;  // their names, if they are independent
};

View answer_view(const Answer& answer);

}  // namespace overlap::cli
