#pragma once

#include <stdexcept>

#include "overlap/analysis/diagnosis.hpp"

namespace overlap {

inline Finding finding(std::string_view check, const Machine& machine,
                       const Profile* profile = nullptr) {
  for (const Finding& each : diagnose(machine, profile)) {
    if (each.check == check) return each;
  }
  throw std::logic_error("there is no such check");
}

}  // namespace overlap
