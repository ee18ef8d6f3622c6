#pragma once

#include <string>

#include "formats/files.hpp"
#include "formats/origin.hpp"
#include "model/profile.hpp"

namespace overlap::formats {

constexpr std::string_view profile_format = "overlap-profile";
constexpr Bytes max_profile_size = 16_MB;

struct ProfileRecord {
  Origin origin;
  model::Profile profile;
};

std::string to_text(const ProfileRecord& record);
/// Throws `InputError`, naming the field at fault.
ProfileRecord parse_profile(const Document& document);

}  // namespace overlap::formats
