#include "formats/json.hpp"

#include <gmock/gmock.h>

namespace overlap {
namespace {

std::string json_refusal(const std::string& text) {
  try {
    return formats::JsonFile{{"a.json", text}}.name() + " was accepted";
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(BrokenJson, ATrailingCommaIsFoundEvenBeforeAComment) {
  for (const char* text : {"{\"a\": [1,\n  ]}", "[{\"a\": 1, // \"b\": 2\n  }]", "[1,\n  ]"}) {
    EXPECT_THAT(json_refusal(text), testing::EndsWith("before the bracket at line 2, column 3"));
  }
}

TEST(BrokenJson, OtherMisplacedBracketsAreNotTakenForOne) {
  for (const char* text : {"]", "[1,}", "[-]", "[tru]", R"({"a":})", R"({"a"})", R"(["a,\])"}) {
    EXPECT_THAT(json_refusal(text), testing::HasSubstr("it is not valid JSON")) << text;
  }
}

TEST(BrokenJson, TheMessageShowsThePlace) {
  EXPECT_EQ(json_refusal("{\n\"a\": 1 2}"),
            "a.json: it is not valid JSON at the field 'a': line 2, column 8, at the end of "
            "'\"a\": 1 2'");
  EXPECT_THAT(json_refusal("[1e999]"), testing::HasSubstr("a number is too large: line 1"));
}

}  // namespace
}  // namespace overlap
