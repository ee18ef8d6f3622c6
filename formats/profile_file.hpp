#pragma once

#include <optional>
#include <string>

#include "formats/files.hpp"
#include "formats/origin.hpp"
#include "model/profile.hpp"

namespace overlap::formats {

constexpr std::string_view profile_format = "overlap-profile";
constexpr Bytes max_profile_size = 16_MB;

struct ProfileRecord {
  struct Base {
    std::string description;
    bool is_generic = false;  // it is of another model of GPU
  };

  Origin origin;
  model::Profile profile;
  /// After a quick calibration: the full one that all but the host's figures come from.
  std::optional<Base> base;
};

std::string to_text(const ProfileRecord& record);
/// Throws `InputError`, naming the field at fault.
ProfileRecord parse_profile(const Document& document);

}  // namespace overlap::formats
