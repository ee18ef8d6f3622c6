#include "traces/recorder/cupti.hpp"
#include "traces/recorder/flush.hpp"
#include "traces/recorder/log_writer.hpp"

/// The driver calls this as it starts, in the library that CUDA_INJECTION64_PATH names. The program
/// goes on whatever happens here.
extern "C" int InitializeInjection() {
  using namespace overlap::recorder;
  try {
    record_calls();
    record_activities();
    start_flushing();
  } catch (const std::exception& error) {
    append(overlap::traces::log::Failure{text_id(error.what())});
  }
  return 1;
}
