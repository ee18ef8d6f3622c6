// A trace is read or refused, whichever kind it claims to be, and advice on it is finite.

#include <cmath>
#include <fstream>

#include <unistd.h>

#include "text.hpp"
#include "traces/advice/advice.hpp"
#include "traces/files/trace_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace overlap;
  // SQLite opens only a name.
  static const std::string path = "trace-" + std::to_string(getpid());
  const auto read = [](const formats::Document& document) {
    std::ofstream{path, std::ios::binary} << document.text;
    return traces::advise(traces::read_trace(path), {});
  };
  return fuzz_text(data, size, read, [](const traces::TraceAnswer& answer) {
    require(std::isfinite(answer.replayed.count()) && answer.replayed >= Seconds{});
    for (const traces::Advice& advice : answer.advice)
      require(std::isfinite(advice.high.count()) && advice.low <= advice.high);
  });
}
