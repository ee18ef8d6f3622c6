#include "formats/quantity.hpp"

#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "overlap/plan/errors.hpp"

namespace overlap {
namespace {

template <class Parse>
void expect_refused(Parse parse, const char* text, const char* cause) {
  EXPECT_THAT([&] { parse(text); }, testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)))
      << text;
}

TEST(Quantities, AreReadAsPeopleTypeThem) {
  for (const char* text :
       {"1.5GB", "1.5 GB", " 1500MB ", "1.5e9", "1500000000", "1.5gb", "+1.5\u00a0GB", "12 Gbit"}) {
    EXPECT_EQ(formats::parse_bytes(text), 1500_MB) << text;
  }
  EXPECT_EQ(formats::parse_bytes("1.5 GiB"), 1536_MiB);
  for (const char* text :
       {"390us", "0.39 ms", ".39ms", "390 µs", "390μs", "3.9e-4s", "390000ns", "0.39 msec"}) {
    EXPECT_DOUBLE_EQ(formats::parse_time(text).count(), 390e-6) << text;
  }
  for (const char* text :
       {"12GB/s", "12 GB/s", "12GBps", "12000 MB/sec", "96 Gbit/s", "12e9 B/s"}) {
    EXPECT_DOUBLE_EQ(formats::parse_rate(text) / 12_GBps, 1) << text;
  }
}

TEST(Quantities, AnAmbiguousOneGetsItsCause) {
  expect_refused(formats::parse_bytes, "2Gb", "bits or bytes");
  expect_refused(formats::parse_bytes, "2G", "1000 or of 1024");
  expect_refused(formats::parse_bytes, "1,5GB", "comma");
  expect_refused(formats::parse_bytes, "1.5", "no unit");
  expect_refused(formats::parse_bytes, "-1GB", "negative");
  expect_refused(formats::parse_bytes, "1e30", "limit");
  expect_refused(formats::parse_bytes, "nan", "number");
  expect_refused(formats::parse_bytes, "5ms", "unknown unit");
  expect_refused(formats::parse_time, "0.39", "no unit");
  expect_refused(formats::parse_time, "3m", "unknown unit");
  expect_refused(formats::parse_rate, "12", "no unit");
  expect_refused(formats::parse_rate, "12GB", "a second");
  expect_refused(formats::parse_rate, "100Gbps", "bits or bytes");
  expect_refused(formats::parse_rate, "100gb/s", "bits or bytes");
  expect_refused(formats::parse_rate, "0GB/s", "outside");
}

TEST(Quantities, ALinkMayBeQuotedInBits) {
  for (const char* text :
       {"100Gb/s", "100 Gbps", "100Gbit/s", "0.1Tb/s", "0.1 Tbit/s", "12.5GB/s"}) {
    EXPECT_DOUBLE_EQ(formats::parse_link_rate(text).bytes_per_second, 12.5e9) << text;
  }
  expect_refused(formats::parse_link_rate, "100gb/s", "bits or bytes");
  expect_refused(formats::parse_link_rate, "100Gb", "a second");
  expect_refused(formats::parse_link_rate, "100Xb/s", "unknown unit");
}

TEST(Quantities, WhatIsPrintedReadsBackToThreeFigures) {
  std::mt19937_64 random{1};
  for (int trial = 0; trial < 1000; ++trial) {
    const double value = std::pow(10, std::uniform_real_distribution{3.0, 12.0}(random));
    EXPECT_NEAR(
        formats::parse_bytes(formats::format_bytes(Bytes{static_cast<std::size_t>(value)})).real() /
            value,
        1, 6e-3);
    EXPECT_NEAR(formats::parse_rate(formats::format_rate({value})).bytes_per_second / value, 1,
                6e-3);
    EXPECT_NEAR(
        formats::parse_time(formats::format_time(Seconds{value / 1e9})).count() * 1e9 / value, 1,
        6e-3);
  }
  EXPECT_EQ(formats::format_time(Seconds{999.7e-6}), "1.00 ms");
}

}  // namespace
}  // namespace overlap
