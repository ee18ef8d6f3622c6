#pragma once

#include <string>

#include "overlap/model/profile.hpp"
#include "overlap/records/files.hpp"
#include "overlap/records/origin.hpp"

namespace overlap {

constexpr std::string_view profile_format = "overlap-profile";
constexpr Bytes max_profile_size = 16_MB;

struct ProfileRecord {
  Origin origin;
  Profile profile;
};

std::string to_text(const ProfileRecord& record);
/// Throws `InputError`, naming the field at fault.
ProfileRecord parse_profile(const Document& document);

}  // namespace overlap
