#include "formats/recordings.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include "formats/embed.hpp"

OVERLAP_EMBED(h100_profile, OVERLAP_RESULTS "/h100/profile.json")
OVERLAP_EMBED(h100_bench, OVERLAP_RESULTS "/h100/bench.json")
OVERLAP_EMBED(h200_profile, OVERLAP_RESULTS "/h200/profile.json")
OVERLAP_EMBED(h200_bench, OVERLAP_RESULTS "/h200/bench.json")

namespace overlap::formats {
namespace {

constexpr Bytes max_bench_size = 256_MB;

std::optional<Document> recorded(std::string_view name, std::string_view h100,
                                 std::string_view h200) {
  std::string plain{name};
  std::ranges::transform(plain, plain.begin(), [](unsigned char c) { return std::tolower(c); });
  if (plain != "h100" && plain != "h200") return std::nullopt;
  return Document{"the recording " + plain, std::string{plain == "h100" ? h100 : h200}};
}

Document file_or(const std::optional<Document>& recording, const std::string& source, Bytes limit) {
  std::error_code ignored;
  if (recording && !std::filesystem::is_regular_file(source, ignored)) return *recording;
  return read_document(source, limit);
}

}  // namespace

std::optional<Document> recorded_profile(std::string_view name) {
  return recorded(name, h100_profile(), h200_profile());
}

std::optional<Document> recorded_bench(std::string_view name) {
  return recorded(name, h100_bench(), h200_bench());
}

Document profile_document(const std::string& source) {
  return file_or(recorded_profile(source), source, max_profile_size);
}

Document bench_document(const std::string& source) {
  return file_or(recorded_bench(source), source, max_bench_size);
}

}  // namespace overlap::formats
