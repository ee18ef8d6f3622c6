#include "cli/command.hpp"

#include <charconv>
#include <sstream>
#include <utility>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "overlap/plan/errors.hpp"

namespace overlap::cli {
namespace {

template <class Take>
CLI::Option* add(CLI::App& app, const std::string& names, const std::string& form,
                 const std::string& help, const Take& take) {
  const auto callback = [=](const std::vector<std::string>& given) {
    try {
      take(given);
    } catch (const InputError& error) {
      throw InputError(names.substr(names.rfind(',') + 1) + ": " + error.what());
    }
    return true;
  };
  return app.add_option(names, CLI::callback_t{callback}, help)->type_name(form);
}

}  // namespace

void Options::value(const std::string& names, const std::string& form, const std::string& help,
                    Take take) {
  add(app_, names, form, help, [take = std::move(take)](const auto& given) { take(given.back()); });
}

void Options::each(const std::string& name, const std::string& form, const std::string& help,
                   Take take) {
  add(app_, name, form, help,
      [take = std::move(take)](const auto& given) { std::ranges::for_each(given, take); })
      ->expected(1, -1)
      ->allow_extra_args();
}

void Options::quantity(const std::string& name, const std::string& form, const std::string& help,
                       Take take) {
  add(app_, name, form, help,
      [take = std::move(take)](const auto& given) {
        take(fmt::format("{}", fmt::join(given, " ")));
      })
      ->expected(1, 2)
      ->allow_extra_args()
      ->option_text(form);
}

void Options::words(const std::string& name, const std::string& help,
                    std::function<void(const std::vector<std::string>&)> take) {
  const auto split = [take = std::move(take)](const std::vector<std::string>& given) {
    std::vector<std::string> items;
    for (std::string text : given) {
      std::ranges::replace(text, ',', ' ');
      std::istringstream stream{text};
      for (std::string item; stream >> item;) items.push_back(item);
    }
    if (items.empty()) throw InputError("the list is empty");
    take(items);
  };
  add(app_, name, "A,B", help, split)->expected(1, -1)->allow_extra_args()->option_text("A,B");
}

void Options::flag(const std::string& name, const std::string& help, std::function<void()> set) {
  app_.add_flag_callback(name, std::move(set), help);
}

void Options::positional(const std::string& name, const std::string& help, std::string& into) {
  app_.add_option(name, into, help)->required()->type_name("");
}

void Options::positionals(const std::string& name, const std::string& help,
                          std::vector<std::string>& into) {
  app_.add_option(name, into, help)->type_name("");
}

std::size_t parse_count(std::string_view text, std::size_t least, std::size_t most) {
  std::size_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || stop != text.data() + text.size() || value < least || value > most) {
    throw InputError(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
  }
  return value;
}

}  // namespace overlap::cli
