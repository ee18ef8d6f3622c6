#pragma once

#include <string>
#include <string_view>

#include "overlap/plan/units.hpp"

// Quantities as people type them. What could mean two things is refused with `InputError`.

namespace overlap::formats {

constexpr Bytes max_size = 1'000'000_GB;
constexpr Seconds max_time{1e6};

constexpr bool is_plausible(Rate rate) { return rate >= Rate{1e3} && rate <= Rate{1e15}; }

/// 1.5GB, 1.5 GiB, 1e9. GB is 10^9 bytes and GiB is 2^30.
Bytes parse_bytes(std::string_view text);
/// 390us, 0.39 ms.
Seconds parse_time(std::string_view text);
/// 12GB/s, 11.2 GiB/s, 100 Gbit/s.
Rate parse_rate(std::string_view text);
/// As `parse_rate`, but 100Gb/s and 100Gbps are bits, as they are wherever a network is sold.
Rate parse_link_rate(std::string_view text);

std::string format_bytes(Bytes bytes);
std::string format_time(Seconds time);
std::string format_rate(Rate rate);

}  // namespace overlap::formats
