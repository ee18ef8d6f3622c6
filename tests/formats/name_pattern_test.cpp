#include "formats/name_pattern.hpp"

#include <gtest/gtest.h>

#include "support/scratch_folder.hpp"

namespace overlap {
namespace {

std::string filled(const std::string& pattern, const std::string& host = "n1.example",
                   const std::string& gpu = "NVIDIA H100") {
  const machine::Machine machine{
      .host = host, .gpu = gpu, .gpu_uuid = "0123456789abcdef", .pci_address = "0000:1b:00.0"};
  return formats::NamePattern{pattern}.fill(machine, 7);
}

TEST(NamePattern, FillsEachPlaceholder) {
  EXPECT_EQ(filled("{host}/{gpu}-{rank}{rank}.json"), "n1.example/0000-1b-00.0-77.json");
  EXPECT_EQ(filled("{gpu}", "n1", "NVIDIA A100 MIG 1g.5gb"), "0000-1b-00.0-01234567");
}

TEST(NamePattern, AHostNameIsText) {
  EXPECT_EQ(filled("p/{host}", "../a b/{rank}"), "p/_._a_b__rank_");
  EXPECT_EQ(filled("{host}", "-rf"), "_rf");
  EXPECT_EQ(filled("{host}/p", ""), "unknown/p");
}

TEST(NamePattern, OtherBracesAreText) {
  for (const char* name : {"", "{", "}{", "a{}b", "{1}", "{a,b}.json", "{{", "{host", "{{1}}",
                           "{draft}.json", "{{draft}}"}) {
    EXPECT_EQ(filled(name), name);
    EXPECT_TRUE(formats::NamePattern{name}.is_literal());
  }
  EXPECT_EQ(filled("{{draft}}-{{gpu}}-{rank}"), "{draft}-{gpu}-7");
}

TEST(NamePattern, AnUnknownWordIsRefusedUnlessThatPathExists) {
  const test::ScratchFolder folder;
  EXPECT_THROW(filled(folder / "{draft}/{rank}"), InputError);
  std::filesystem::create_directory(folder / "{draft}");
  EXPECT_EQ(filled(folder / "{draft}/{rank}"), folder / "{draft}/7");
}

TEST(NamePattern, ASuffixGoesBeforeTheExtensions) {
  EXPECT_EQ(formats::with_suffix("a/b.json.gz", "x"), "a/b-x.json.gz");
  EXPECT_EQ(formats::with_suffix("00.0", "x"), "00.0-x");
  EXPECT_EQ(formats::with_suffix("runs/", "x"), "runs/x");
  EXPECT_EQ(formats::with_suffix(".", "x"), "./x");
}

}  // namespace
}  // namespace overlap
