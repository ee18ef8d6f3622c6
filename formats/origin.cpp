#include "formats/origin.hpp"

#include <ctime>
#include <utility>

#include <fmt/chrono.h>
#include <fmt/format.h>

namespace overlap::formats {

Seconds Origin::age() const {
  std::tm then{};
  const bool is_date = strptime(date.c_str(), "%Y-%m-%dT%H:%M:%SZ", &then) != nullptr;
  const Seconds since{std::difftime(std::time(nullptr), timegm(&then))};
  return is_date && since >= Seconds{} ? since : Seconds::max();
}

std::string Origin::describe() const {
  return fmt::format("{}, {}, driver {}, measured {}", machine.gpu,
                     machine.link ? machine.link->describe() : "link unknown", machine.driver,
                     date);
}

Origin Origin::now(machine::Machine machine, std::string command) {
  return {std::move(machine), std::string{program_version()}, std::string{program_commit()},
          fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
          std::move(command)};
}

}  // namespace overlap::formats
