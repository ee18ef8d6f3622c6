#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "formats/files.hpp"
#include "overlap/plan/errors.hpp"
#include "overlap/plan/units.hpp"

namespace overlap::formats {

using Json = nlohmann::ordered_json;

constexpr int max_json_depth = 32;

/// To six figures, which no measurement exceeds, so that files stay small and readable.
double rounded(double value);
inline double to_json_value(Seconds time) { return rounded(time.count()); }
inline long long nanoseconds(Seconds time) { return std::llround(time.count() * 1e9); }
inline double to_json_value(Rate rate) { return rounded(rate.bytes_per_second); }

/// Indents down to `depth`, and puts each value below that on one line.
std::string dump(const Json& value, int depth);

/// With each byte that is not UTF-8 replaced.
std::string as_utf8(std::string_view text);

class JsonFile;

/// A value in a file. Asking it for what it is not throws `InputError`, naming file and field.
class Field {
 public:
  Field(const JsonFile& file, const Json& value) : file_(&file), value_(&value) {}

  Field operator[](std::string_view key) const;
  Field operator[](std::size_t index) const;
  [[nodiscard]] std::optional<Field> find(std::string_view key) const;
  [[nodiscard]] std::vector<Field> items(std::size_t at_least = 0) const;
  void allow_only(std::initializer_list<std::string_view> keys) const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] double number(double least, double most) const;
  [[nodiscard]] std::size_t whole(std::size_t least, std::size_t most) const;
  [[nodiscard]] Bytes bytes(std::size_t least = 0) const;
  [[nodiscard]] Seconds seconds() const { return Seconds{number(0, 1e9)}; }
  /// A time that something took, which errors are divided by.
  [[nodiscard]] Seconds duration() const { return Seconds{number(1e-12, 1e9)}; }
  [[nodiscard]] Seconds nanoseconds(double least) const {
    return Seconds{number(least, 1e18) / 1e9};
  }
  [[nodiscard]] Rate rate() const { return {number(1, 1e18)}; }
  [[nodiscard]] const Json& raw() const { return *value_; }

  /// Gives the text to a parser, and adds the field's name to any complaint.
  template <class Parser>
  [[nodiscard]] auto parsed(const Parser& parser) const {
    const std::string written = value_->is_number() ? value_->dump() : text();
    try {
      return parser(written);
    } catch (const InputError& error) {
      refuse(std::string{"is wrong: "} + error.what());
    }
  }
  template <class Names>
  [[nodiscard]] auto one_of(const Names& names) const {
    return parsed([&](std::string_view name) { return names.parse(name); });
  }

  [[noreturn]] void refuse(std::string_view complaint) const;

 private:
  [[noreturn]] void refuse_type(std::string_view wanted) const;

  const JsonFile* file_;
  const Json* value_;
};

class JsonFile {
 public:
  /// Allows comments. Refuses broken JSON, deep nesting, and an object that repeats a key.
  /// If `last_field` is given, reading stops after that field of the root.
  explicit JsonFile(const Document& document, std::string_view last_field = {});

  [[nodiscard]] Field root() const { return {*this, root_}; }
  /// The object that holds our `format` and `version`, once both have been checked.
  [[nodiscard]] Field header(std::string_view wanted, std::size_t newest_version) const;
  /// "overlap-profile", "overlap-bench", "overlap-workload", or empty.
  [[nodiscard]] std::string format() const;
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  [[nodiscard]] Field header() const;

  std::string name_;
  Json root_;
};

}  // namespace overlap::formats
