#include "formats/origin.hpp"

#include <ctime>
#include <utility>

#include <fmt/chrono.h>
#include <fmt/format.h>

namespace overlap::formats {

std::optional<Seconds> Origin::time() const {
  std::tm then{};
  if (strptime(date.c_str(), "%Y-%m-%dT%H:%M:%SZ", &then) == nullptr) return std::nullopt;
  return Seconds{timegm(&then)};
}

Seconds Origin::age() const {
  const Seconds since = Seconds{std::time(nullptr)} - time().value_or(Seconds::max());
  return since >= Seconds{} ? since : Seconds::max();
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
