#include "formats/recordings.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

// The assembler includes a file at once, where a compiler would take long over an array.
#define OVERLAP_EMBED(symbol, file)                                            \
  asm(".pushsection .rodata\n" #symbol ": .incbin \"" OVERLAP_RESULTS "/" file \
      "\"\n.byte 0\n.popsection");                                             \
  extern "C" const char symbol[]  // NOLINT(bugprone-macro-parentheses): it is a declarator

OVERLAP_EMBED(overlap_h100_profile, "h100/profile.json");
OVERLAP_EMBED(overlap_h100_bench, "h100/bench.json");
OVERLAP_EMBED(overlap_h200_profile, "h200/profile.json");
OVERLAP_EMBED(overlap_h200_bench, "h200/bench.json");

namespace overlap::formats {
namespace {

constexpr Bytes max_bench_size = 256_MB;

std::optional<Document> recorded(std::string_view name, const char* h100, const char* h200) {
  std::string plain{name};
  std::ranges::transform(plain, plain.begin(), [](unsigned char c) { return std::tolower(c); });
  if (plain != "h100" && plain != "h200") return std::nullopt;
  return Document{"the recording " + plain, plain == "h100" ? h100 : h200};
}

Document file_or(const std::optional<Document>& recording, const std::string& source, Bytes limit) {
  std::error_code ignored;
  if (recording && !std::filesystem::is_regular_file(source, ignored)) return *recording;
  return read_document(source, limit);
}

}  // namespace

std::optional<Document> recorded_profile(std::string_view name) {
  return recorded(name, overlap_h100_profile, overlap_h200_profile);
}

std::optional<Document> recorded_bench(std::string_view name) {
  return recorded(name, overlap_h100_bench, overlap_h200_bench);
}

Document profile_document(const std::string& source) {
  return file_or(recorded_profile(source), source, max_profile_size);
}

Document bench_document(const std::string& source) {
  return file_or(recorded_bench(source), source, max_bench_size);
}

}  // namespace overlap::formats
