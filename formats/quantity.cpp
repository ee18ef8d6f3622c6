#include "formats/quantity.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"

namespace overlap::formats {
namespace {

struct Unit {
  std::string_view name;
  double scale;
};

constexpr std::array<Unit, 15> size_units{{{"b", 1},
                                           {"byte", 1},
                                           {"bytes", 1},
                                           {"kb", 1e3},
                                           {"mb", 1e6},
                                           {"gb", 1e9},
                                           {"tb", 1e12},
                                           {"kib", 0x1p10},
                                           {"mib", 0x1p20},
                                           {"gib", 0x1p30},
                                           {"tib", 0x1p40},
                                           {"kbit", 1e3 / 8},
                                           {"mbit", 1e6 / 8},
                                           {"gbit", 1e9 / 8},
                                           {"tbit", 1e12 / 8}}};

constexpr std::array<Unit, 13> time_units{{{"ns", 1e-9},
                                           {"nsec", 1e-9},
                                           {"us", 1e-6},
                                           {"usec", 1e-6},
                                           {"\u00b5s", 1e-6},
                                           {"\u03bcs", 1e-6},
                                           {"ms", 1e-3},
                                           {"msec", 1e-3},
                                           {"s", 1},
                                           {"sec", 1},
                                           {"second", 1},
                                           {"seconds", 1},
                                           {"min", 60}}};

std::string lower(std::string_view text) {
  std::string result{text};
  std::ranges::transform(result, result.begin(), [](unsigned char c) { return std::tolower(c); });
  return result;
}

std::optional<double> scale_of(std::span<const Unit> units, std::string_view name) {
  const auto found = std::ranges::find(units, lower(name), &Unit::name);
  return found == units.end() ? std::nullopt : std::optional{found->scale};
}

/// Text copied from a paper often has a no-break or a thin space before the unit.
std::string_view trim(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\u00a0", "\u2009", "\u202f"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

class Quantity {
 public:
  Quantity(std::string_view text, std::string_view example) : text_(trim(text)), example_(example) {
    if (text_.find(',') != std::string_view::npos) {
      refuse("has a comma, which may mark decimals or thousands");
    }
    const char* const end = text_.data() + text_.size();
    const auto [stop, error] =
        std::from_chars(text_.data() + (text_.starts_with('+') ? 1 : 0), end, number);
    if (error == std::errc::result_out_of_range) refuse("is out of range");
    if (error != std::errc{} || !std::isfinite(number)) refuse("does not start with a number");
    if (number < 0) refuse("is negative");
    unit = trim({stop, end});
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw InputError(fmt::format("'{}' {}; write it like {}", text_, reason, example_));
  }

  /// In bytes. A small b after a capital is how bits are written.
  [[nodiscard]] double size_scale(std::string_view name) const {
    const std::string plain = lower(name);
    if (name.ends_with('b') && name != plain) refuse("may mean bits or bytes");
    if (scale_of(size_units, plain + "b")) refuse("may mean a power of 1000 or of 1024");
    const std::optional<double> scale = scale_of(size_units, name);
    if (!scale) refuse(fmt::format("has the unknown unit '{}'", unit));
    return *scale;
  }

  double number = 0;
  std::string_view unit;

 private:
  std::string_view text_;
  std::string_view example_;
};

/// A bus is quoted in bits as often as in bytes, so in a rate a small b is never taken for bytes.
enum class SmallB : std::uint8_t { Unclear, Bits };

Rate read_rate(const Quantity& rate, SmallB small_b) {
  if (rate.unit.empty()) rate.refuse("has no unit");
  for (const std::string_view per_second : {"/s", "/sec", "ps"}) {
    if (!lower(rate.unit).ends_with(per_second) || rate.unit.size() == per_second.size()) continue;
    const std::string_view size = trim(rate.unit.substr(0, rate.unit.size() - per_second.size()));
    const bool bits = size.ends_with('b');
    // Someone who types no capitals at all may have meant either.
    if (bits && (small_b == SmallB::Unclear || size == lower(size))) {
      rate.refuse("may mean bits or bytes");
    }
    const double value =
        rate.number * (bits ? rate.size_scale(lower(size)) / 8 : rate.size_scale(size));
    if (!is_plausible({value})) rate.refuse("is outside 1 kB/s to 1000 TB/s");
    return {value};
  }
  rate.refuse("is not a size a second");
}

std::string three_figures(double value, std::span<const Unit> descending) {
  // From 0.9995, so that nothing rounds up to 1000 of the smaller unit.
  const auto unit = std::find_if(descending.begin(), descending.end() - 1,
                                 [&](const Unit& each) { return value >= 0.9995 * each.scale; });
  const double scaled = value / unit->scale;
  const int decimals = scaled >= 99.95 || scaled == 0 || unit->name == "B" ? 0
                       : scaled >= 9.995                                   ? 1
                                                                           : 2;
  return fmt::format("{:.{}f} {}", scaled, decimals, unit->name);
}

constexpr std::array<Unit, 5> printed_sizes{
    {{"TB", 1e12}, {"GB", 1e9}, {"MB", 1e6}, {"kB", 1e3}, {"B", 1}}};

}  // namespace

Bytes parse_bytes(std::string_view text) {
  const Quantity size{text, "704MB, 1.5GiB or 1e9"};
  if (size.unit.empty() && size.number != std::floor(size.number)) {
    size.refuse("has no unit, and is no whole number of bytes");
  }
  const double bytes = size.number * (size.unit.empty() ? 1 : size.size_scale(size.unit));
  if (bytes > max_size.real()) size.refuse("is past the limit of " + format_bytes(max_size));
  return Bytes{static_cast<std::size_t>(std::llround(bytes))};
}

Seconds parse_time(std::string_view text) {
  const Quantity time{text, "0.39ms or 390us"};
  if (time.unit.empty() && time.number == 0) return {};
  if (time.unit.empty()) time.refuse("has no unit");
  const std::optional<double> scale = scale_of(time_units, time.unit);
  if (!scale) time.refuse(fmt::format("has the unknown unit '{}'", time.unit));
  const double seconds = time.number * *scale;
  if (Seconds{seconds} > max_time || (seconds > 0 && seconds < 1e-12))
    time.refuse("is outside 1e-12 to 1e6 s");
  return Seconds{seconds};
}

Rate parse_rate(std::string_view text) {
  return read_rate({text, "12GB/s, 11.2GiB/s or 100Gbit/s"}, SmallB::Unclear);
}

Rate parse_link_rate(std::string_view text) {
  return read_rate({text, "100Gb/s, 10Gbit/s or 1.25GB/s"}, SmallB::Bits);
}

std::string format_bytes(Bytes bytes) { return three_figures(bytes.real(), printed_sizes); }

std::string format_time(Seconds time) {
  constexpr std::array<Unit, 3> units{{{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}}};
  return three_figures(time.count(), units);
}

std::string format_rate(Rate rate) {
  return three_figures(rate.bytes_per_second, printed_sizes) + "/s";
}

}  // namespace overlap::formats
