#include "formats/json.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace overlap::formats {
namespace {

constexpr std::size_t max_keys = 1000;

/// Builds the tree, within limits that keep a hostile file from costing more than a sound one.
class TreeBuilder final : public nlohmann::json_sax<Json> {
 public:
  TreeBuilder(Json& root, std::string_view text, std::string_view last_field)
      : root_(root), text_(text), last_field_(last_field) {}

  bool null() override { return put(nullptr); }
  bool boolean(bool value) override { return put(value); }
  bool number_integer(number_integer_t value) override { return put(value); }
  bool number_unsigned(number_unsigned_t value) override { return put(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return put(value); }
  bool string(string_t& value) override { return put(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return enter(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return enter(Json::array()); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    const Json& object = *open_.back();
    if (&object == &root_ && !last_field_.empty() && object.contains(last_field_)) return false;
    if (object.contains(name)) throw InputError(fmt::format("the field '{}' is given twice", name));
    if (object.size() == max_keys) {
      throw InputError(fmt::format("an object has more than {} fields", max_keys));
    }
    key_ = std::move(name);
    return true;
  }

  /// `position` counts the bytes that were read, and the end of the text as one more.
  bool parse_error(std::size_t position, const std::string& token,
                   const Json::exception& error) override {
    const std::string field = key_.empty() ? "" : " at the field '" + key_ + "'";
    if (position > text_.size()) {
      throw InputError(token.empty() && open_.empty() ? "the file is empty"
                                                      : "it is cut short" + field);
    }
    const std::string_view read = text_.substr(0, position);
    const std::string_view before = read.substr(0, position - 1);
    const std::string_view line = read.substr(before.rfind('\n') + 1);
    const std::string place =
        fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1, line.size());
    if (ends_in_trailing_comma(read)) {
      throw InputError("JSON allows no trailing comma; remove the one before the bracket at " +
                       place);
    }
    constexpr int number_overflow = 406;
    throw InputError(fmt::format(
        "{}{}: {}, at the end of '{}'",
        error.id == number_overflow ? "a number is too large" : "it is not valid JSON", field,
        place, as_utf8(line.substr(line.size() - std::min<std::size_t>(line.size(), 40)))));
  }

 private:
  /// A closing bracket follows a comma if one more item would mend the text. The parser is asked,
  /// since comments may lie between the two.
  [[nodiscard]] bool ends_in_trailing_comma(std::string_view read) const {
    std::string closing;
    for (const Json* each : open_) closing.insert(0, 1, each->is_array() ? ']' : '}');
    if (!closing.starts_with(read.back())) return false;
    return Json::accept(fmt::format("{} {}0{}", read.substr(0, read.size() - 1),
                                    read.ends_with('}') ? "\"\":" : "", closing),
                        /*ignore_comments=*/true);
  }

  Json& slot() {
    if (open_.empty()) return root_;
    return open_.back()->is_array() ? open_.back()->emplace_back() : (*open_.back())[key_];
  }
  bool put(Json value) {
    slot() = std::move(value);
    return true;
  }
  bool enter(Json container) {
    if (open_.size() == max_json_depth) {
      throw InputError(fmt::format("it nests deeper than the limit of {}", max_json_depth));
    }
    // An object copies all that it holds when it grows, since its keys are const. The outer ones
    // hold much.
    if (container.is_object() && open_.size() < 2) container.get_ref<Json::object_t&>().reserve(16);
    open_.push_back(&(slot() = std::move(container)));
    return true;
  }
  bool leave() {
    open_.pop_back();
    return true;
  }

  Json& root_;
  std::string_view text_;
  std::string last_field_;
  std::vector<Json*> open_;
  std::string key_;
};

/// Fields do not carry their paths; only an error pays for finding one.
// NOLINTNEXTLINE(misc-no-recursion): nesting is limited on reading
std::optional<std::string> path_to(const Json& wanted, const Json& from) {
  if (&from == &wanted) return "";
  if (!from.is_structured()) return std::nullopt;
  for (const auto& entry : from.items()) {
    if (const auto rest = path_to(wanted, entry.value())) {
      return (from.is_array() ? "[" + entry.key() + "]" : "." + entry.key()) + *rest;
    }
  }
  return std::nullopt;
}

std::string one_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// NOLINTNEXTLINE(misc-no-recursion): it stops at `depth`
void dump_into(std::string& text, const Json& value, int depth, const std::string& indent) {
  if (depth == 0 || !value.is_structured() || value.empty()) {
    text += one_line(value);
    return;
  }
  const char* separator = value.is_array() ? "[\n" : "{\n";
  for (const auto& entry : value.items()) {
    text += separator + indent + "  " + (value.is_object() ? one_line(entry.key()) + ": " : "");
    dump_into(text, entry.value(), depth - 1, indent + "  ");
    separator = ",\n";
  }
  text += "\n" + indent + (value.is_array() ? "]" : "}");
}

}  // namespace

double rounded(double value) { return std::stod(fmt::format("{:.6g}", value)); }

std::string dump(const Json& value, int depth) {
  std::string text;
  dump_into(text, value, depth, "");
  return text + "\n";
}

std::string as_utf8(std::string_view text) {
  return Json::parse(one_line(text)).get<std::string>();
}

std::optional<Field> Field::find(std::string_view key) const {
  if (!value_->is_object()) refuse_type("an object");
  const auto found = value_->find(std::string{key});
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return Field{*file_, *found};
}

Field Field::operator[](std::string_view key) const {
  const std::optional<Field> field = find(key);
  if (!field) refuse(fmt::format("lacks the field '{}'", key));
  return *field;
}

Field Field::operator[](std::size_t index) const {
  if (!value_->is_array()) refuse_type("a list");
  if (index >= value_->size()) refuse(fmt::format("needs at least {} items", index + 1));
  return {*file_, (*value_)[index]};
}

std::vector<Field> Field::items(std::size_t at_least) const {
  if (!value_->is_array()) refuse_type("a list");
  if (value_->size() < at_least) refuse(fmt::format("needs {} or more items", at_least));
  std::vector<Field> fields;
  fields.reserve(value_->size());
  for (const Json& item : *value_) fields.emplace_back(*file_, item);
  return fields;
}

void Field::allow_only(std::initializer_list<std::string_view> keys) const {
  if (!value_->is_object()) refuse_type("an object");
  for (const auto& entry : value_->items()) {
    if (std::ranges::find(keys, entry.key()) != keys.end()) continue;
    refuse(fmt::format("has the unknown field '{}'; the fields are {}", entry.key(),
                       fmt::join(keys.begin(), keys.end(), ", ")));
  }
}

std::string Field::text() const {
  if (!value_->is_string()) refuse_type("text");
  return value_->get<std::string>();
}

bool Field::flag() const {
  if (!value_->is_boolean()) refuse_type("true or false");
  return value_->get<bool>();
}

double Field::number(double least, double most) const {
  if (!value_->is_number()) refuse_type("a number");
  const auto value = value_->get<double>();
  if (value < least || value > most) refuse_type(fmt::format("from {:g} to {:g}", least, most));
  return value;
}

std::size_t Field::whole(std::size_t least, std::size_t most) const {
  const double value = number(static_cast<double>(least), static_cast<double>(most));
  if (value != std::floor(value)) refuse_type("a whole number");
  return static_cast<std::size_t>(value);
}

Bytes Field::bytes(std::size_t least) const { return Bytes{whole(least, std::size_t{1} << 53U)}; }

void Field::refuse(std::string_view complaint) const {
  const std::string path = path_to(*value_, file_->root().raw()).value_or("");
  throw InputError(fmt::format("{}: {} {}", file_->name(),
                               path.empty() ? "the file" : path.substr(path[0] == '.' ? 1 : 0),
                               complaint));
}

void Field::refuse_type(std::string_view wanted) const {
  refuse(fmt::format("must be {}, not {:.60}", wanted, one_line(*value_)));
}

JsonFile::JsonFile(const Document& document, std::string_view last_field) : name_(document.name) {
  if (document.text.substr(0, 4).find('\0') != std::string::npos) {
    throw InputError(name_ + ": it is UTF-16 or binary; save it as UTF-8");
  }
  try {
    TreeBuilder builder{root_, document.text, last_field};
    Json::sax_parse(document.text, &builder, Json::input_format_t::json, /*strict=*/true,
                    /*ignore_comments=*/true);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name_, error.what()));
  }
}

Field JsonFile::header() const {
  // A bench file is Google Benchmark's, so our part lies within its context.
  const std::optional<Field> context = root().find("context");
  return context ? context->find("overlap").value_or(root()) : root();
}

std::string JsonFile::format() const {
  const std::optional<Field> format = header().find("format");
  return format ? format->text() : "";
}

Field JsonFile::header(std::string_view wanted, std::size_t newest_version) const {
  const std::string found = format();
  if (found != wanted) {
    root().refuse(found.empty()
                      ? fmt::format("is not an {} file: it lacks the field 'format'", wanted)
                      : fmt::format("has the format {}, where {} is needed; are the files swapped?",
                                    found, wanted));
  }
  const Field version = header()["version"];
  if (version.whole(1, 1'000'000) > newest_version) {
    version.refuse(fmt::format("is {}, and this program reads up to {}; use a newer overlap",
                               version.raw().dump(), newest_version));
  }
  return header();
}

}  // namespace overlap::formats
