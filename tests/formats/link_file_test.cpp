#include "formats/link_file.hpp"

#include <gmock/gmock.h>

#include "formats/json.hpp"

namespace overlap {
namespace {

formats::Json stored_link() {
  return formats::Json::parse(
      formats::read_document(OVERLAP_SOURCE_DIR "/tests/formats/version1/link.json", 1_MB).text);
}

TEST(LinkFile, OfVersionOneOpensWhole) {
  formats::Json stored = stored_link();
  const formats::Json again =
      formats::Json::parse(to_text(formats::parse_link({"link", stored.dump()})));
  stored["commit"] = again["commit"];
  EXPECT_EQ(again, stored);
}

TEST(LinkFile, AWrongFigureIsNamed) {
  for (const auto& [place, value, cause] : {std::tuple{"/at_once/in_bytes_per_s", 1e12, "at_once"},
                                            {"/alone/out_bytes_per_s", 0.0, "out_bytes_per_s"},
                                            {"/pitched_kept", 0.0, "pitched_kept"},
                                            {"/latency_s", -1.0, "latency_s"}}) {
    formats::Json edited = stored_link();
    edited[formats::Json::json_pointer{place}] = value;
    EXPECT_THAT([&] { formats::parse_link({"link", edited.dump()}); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace overlap
