#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "machine/machine.hpp"
#include "overlap/plan/names.hpp"

namespace overlap::formats {

enum class Placeholder : std::uint8_t { Host, Gpu, Rank };
inline constexpr Names<Placeholder, 3> placeholder_names{"placeholder", {"host", "gpu", "rank"}};

/// An output's name, such as "profiles/{host}-{gpu}.json".
class NamePattern {
 public:
  /// Throws `InputError` for any other word in braces, unless that path exists or the braces are
  /// doubled. Braces around anything but a word are text.
  explicit NamePattern(const std::string& text);

  [[nodiscard]] bool has(Placeholder placeholder) const;
  [[nodiscard]] bool is_literal() const;
  [[nodiscard]] std::filesystem::path fill(const machine::Machine& machine, std::size_t rank) const;

 private:
  std::vector<std::variant<std::string, Placeholder>> parts_;
};

/// "a/b.json.gz" and "x" give "a/b-x.json.gz". A name that can only be a folder gives one inside.
std::filesystem::path with_suffix(const std::filesystem::path& name, const std::string& suffix);

}  // namespace overlap::formats
