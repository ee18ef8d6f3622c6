// A quantity that parses is finite and in range, and can be printed.

#include "overlap/records/quantity.hpp"

#include <cmath>

#include "text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace overlap;
  const auto fuzz = [&](auto parse, auto format, auto in_range) {
    return fuzz_text(
        data, size, [&](const Document& document) { return parse(document.text); },
        [&](auto value) { require(in_range(value) && !format(value).empty()); });
  };
  fuzz(parse_bytes, format_bytes, [](Bytes bytes) { return bytes <= max_size; });
  fuzz(parse_time, format_time,
       [](Seconds time) { return std::isfinite(time.count()) && time >= Seconds{}; });
  return fuzz(parse_rate, format_rate,
              [](Rate rate) { return std::isfinite(rate.bytes_per_second) && rate > Rate{}; });
}
