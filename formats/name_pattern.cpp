#include "formats/name_pattern.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"

namespace overlap::formats {
namespace {

namespace fs = std::filesystem;

/// The word in braces that starts the text, or nothing.
std::string_view braced_word(std::string_view text) {
  const std::size_t close = text.find('}');
  if (!text.starts_with('{') || close == std::string_view::npos) return {};
  const std::string_view word = text.substr(1, close - 1);
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_'; };
  return std::ranges::all_of(word, is_letter) ? word : std::string_view{};
}

/// Text that names no other folder, hides no file, and looks like no option.
std::string as_file_name(std::string text) {
  if (text.empty()) return "unknown";
  std::ranges::replace(text, ':', '-');
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  if (text.front() == '.' || text.front() == '-') text.front() = '_';
  return text;
}

/// Not CUDA's number, which is 0 for every rank that was given a GPU of its own.
std::string gpu_label(const machine::Machine& machine) {
  const bool shares_address = machine.gpu.find(" MIG ") != std::string::npos;
  return shares_address ? machine.pci_address + "-" + machine.gpu_uuid.substr(0, 8)
                        : machine.pci_address;
}

std::string value_of(Placeholder placeholder, const machine::Machine& machine, std::size_t rank) {
  if (placeholder == Placeholder::Rank) return std::to_string(rank);
  return as_file_name(placeholder == Placeholder::Host ? machine.host : gpu_label(machine));
}

}  // namespace

NamePattern::NamePattern(const std::string& text) {
  const auto is_in_text = [&](std::string_view name) {
    return text.find(fmt::format("{{{}}}", name)) != std::string::npos;
  };
  if (std::ranges::none_of(placeholder_names.names, is_in_text)) {
    parts_.emplace_back(text);
    return;
  }
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = std::string_view{text}.substr(at);
    const std::string_view inner = rest.starts_with('{') ? braced_word(rest.substr(1)) : "";
    if (!inner.empty() && rest.substr(inner.size() + 2).starts_with("}}")) {
      parts_.emplace_back(fmt::format("{{{}}}", inner));
      at += inner.size() + 4;
      continue;
    }
    const std::string_view word = braced_word(rest);
    const auto* const known = std::ranges::find(placeholder_names.names, word);
    if (known != placeholder_names.names.end()) {
      parts_.emplace_back(placeholder_names.parse(word));
      at += word.size() + 2;
      continue;
    }
    std::error_code ignored;
    if (!word.empty() && !fs::exists(text.substr(0, text.find('/', at)), ignored)) {
      throw InputError(fmt::format(
          "{{{0}}} is not one of {{host}}, {{gpu}} and {{rank}}. To keep the braces in the name, "
          "write {{{{{0}}}}}",
          word));
    }
    parts_.emplace_back(text.substr(at++, 1));
  }
}

bool NamePattern::has(Placeholder placeholder) const {
  return std::ranges::any_of(parts_, [&](const auto& part) {
    const auto* const found = std::get_if<Placeholder>(&part);
    return found != nullptr && *found == placeholder;
  });
}

bool NamePattern::is_literal() const {
  return std::ranges::none_of(placeholder_names.values(),
                              [this](Placeholder each) { return has(each); });
}

fs::path NamePattern::fill(const machine::Machine& machine, std::size_t rank) const {
  std::string name;
  for (const auto& part : parts_) {
    const auto* const text = std::get_if<std::string>(&part);
    name += text != nullptr ? *text : value_of(std::get<Placeholder>(part), machine, rank);
  }
  return name;
}

fs::path with_suffix(const fs::path& name, const std::string& suffix) {
  if (!name.has_filename() || name.filename() == "." || name.filename() == "..") {
    return name / suffix;
  }
  // Host names and PCI addresses have dots too, so only these count as extensions.
  std::string text = name;
  std::size_t stem = text.size();
  for (const std::string_view extension : {".gz", ".json"}) {
    if (std::string_view{text}.substr(0, stem).ends_with(extension)) stem -= extension.size();
  }
  return text.insert(stem, "-" + suffix);
}

}  // namespace overlap::formats
