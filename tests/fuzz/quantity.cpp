// A quantity that parses is finite and in range, and can be printed.

#include "formats/quantity.hpp"

#include <cmath>

#include "text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace overlap;
  const auto fuzz = [&](auto parse, auto format, auto in_range) {
    return fuzz_text(
        data, size, [&](const formats::Document& document) { return parse(document.text); },
        [&](auto value) { require(in_range(value) && !format(value).empty()); });
  };
  fuzz(formats::parse_bytes, formats::format_bytes,
       [](Bytes bytes) { return bytes <= formats::max_size; });
  fuzz(formats::parse_time, formats::format_time,
       [](Seconds time) { return std::isfinite(time.count()) && time >= Seconds{}; });
  return fuzz(formats::parse_rate, formats::format_rate,
              [](Rate rate) { return std::isfinite(rate.bytes_per_second) && rate > Rate{}; });
}
