#pragma once

#include <stdexcept>
#include <string>

#include <cupti.h>

namespace overlap::recorder {

inline void check_cupti(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw std::runtime_error(
        "the program already uses CUPTI, as a profiler does, and CUPTI serves only one client");
  }
  const char* name = "an unknown error";
  cuptiGetResultString(result, &name);
  throw std::runtime_error(std::string{"CUPTI could not start: "} + name);
}

/// Logs the calls that bear on time. The runtime API makes them through the driver's, so that one
/// serves for both. These two throw as `check_cupti` does.
void record_calls();
/// Logs what runs on the GPUs, as CUPTI hands it over.
void record_activities();

}  // namespace overlap::recorder
