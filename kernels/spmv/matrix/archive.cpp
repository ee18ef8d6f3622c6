#include "kernels/spmv/matrix/archive.hpp"

#include <array>

#include <fmt/format.h>

namespace overlap::kernels::market {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view command;
};

constexpr std::string_view untar = "tar -xf";
constexpr std::array signatures{
    Signature{257, "ustar\0"sv, untar},    // POSIX
    Signature{257, "ustar  \0"sv, untar},  // GNU
    Signature{0, "PK\x03\x04", "unzip"},    Signature{0, "BZh", "bunzip2 -k"},
    Signature{0, "\xfd\x37zXZ", "unxz -k"}, Signature{0, "\x28\xb5\x2f\xfd", "unzstd"},
};

std::string shell_quoted(std::string_view name) {
  std::string word = name.starts_with('-') ? "'./" : "'";
  for (const char letter : name) word += letter == '\'' ? R"('\'')" : std::string{letter};
  return word + "'";
}

}  // namespace

std::optional<std::string> unpack_command(const std::filesystem::path& path,
                                          std::string_view head) {
  for (const auto& [offset, bytes, command] : signatures) {
    if (offset > head.size() || !head.substr(offset).starts_with(bytes)) continue;
    const bool holds_tar = path.stem().extension() == ".tar";  // tar undoes the compression too
    return fmt::format("{} {}", holds_tar ? untar : command, shell_quoted(path.string()));
  }
  return std::nullopt;
}

}  // namespace overlap::kernels::market
