#pragma once

#include <chrono>
#include <compare>
#include <cstddef>

namespace overlap {

using Seconds = std::chrono::duration<double>;

/// An amount of data. Addresses and offsets stay `std::size_t`.
class Bytes {
 public:
  constexpr Bytes() = default;
  constexpr explicit Bytes(std::size_t count) : count_(count) {}

  [[nodiscard]] constexpr std::size_t count() const { return count_; }
  [[nodiscard]] constexpr double real() const { return static_cast<double>(count_); }
  constexpr explicit operator bool() const { return count_ != 0; }

  constexpr Bytes& operator+=(Bytes other) {
    count_ += other.count_;
    return *this;
  }
  friend constexpr Bytes operator+(Bytes a, Bytes b) { return a += b; }
  friend constexpr Bytes operator*(Bytes a, std::size_t n) { return Bytes{a.count_ * n}; }
  friend constexpr Bytes operator/(Bytes a, std::size_t n) { return Bytes{a.count_ / n}; }
  friend constexpr double operator/(Bytes a, Bytes b) { return a.real() / b.real(); }
  friend constexpr auto operator<=>(Bytes, Bytes) = default;

 private:
  std::size_t count_ = 0;
};

struct Rate {
  double bytes_per_second = 0;

  friend constexpr Rate operator+(Rate a, Rate b) {
    return {a.bytes_per_second + b.bytes_per_second};
  }
  friend constexpr Rate operator*(Rate a, double factor) { return {a.bytes_per_second * factor}; }
  friend constexpr double operator/(Rate a, Rate b) {
    return a.bytes_per_second / b.bytes_per_second;
  }
  friend constexpr auto operator<=>(Rate, Rate) = default;
};

constexpr Rate operator/(Bytes bytes, Seconds time) { return {bytes.real() / time.count()}; }
constexpr Seconds operator/(Bytes bytes, Rate rate) {
  return Seconds{bytes.real() / rate.bytes_per_second};
}

inline namespace literals {
constexpr Bytes operator""_B(unsigned long long n) { return Bytes{n}; }
constexpr Bytes operator""_KiB(unsigned long long n) { return Bytes{n << 10U}; }
constexpr Bytes operator""_MiB(unsigned long long n) { return Bytes{n << 20U}; }
constexpr Bytes operator""_MB(unsigned long long n) { return Bytes{n * 1'000'000}; }
constexpr Bytes operator""_GB(unsigned long long n) { return Bytes{n * 1'000'000'000}; }
constexpr Rate operator""_GBps(unsigned long long n) { return {static_cast<double>(n) * 1e9}; }
}  // namespace literals

}  // namespace overlap
