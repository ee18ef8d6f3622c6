#pragma once

#include <stdexcept>

#include "analysis/diagnosis.hpp"

namespace overlap {

inline analysis::Finding finding(std::string_view check, const machine::Machine& machine,
                                 const model::Profile* profile = nullptr) {
  for (const analysis::Finding& each : analysis::diagnose(machine, profile)) {
    if (each.check == check) return each;
  }
  throw std::logic_error("there is no such check");
}

}  // namespace overlap
