#include "traces/files/json_events.hpp"

#include <algorithm>
#include <cstdlib>
#include <istream>
#include <streambuf>
#include <utility>

#include <fmt/format.h>

#include "formats/json.hpp"
#include "traces/files/repaired_json.hpp"

namespace overlap::traces {
namespace {

using formats::Json;

constexpr int max_depth = 256;
constexpr std::size_t max_field_size = 16'000'000;

class RepairedBlocks final : public std::streambuf {
 public:
  RepairedBlocks(std::string_view first, const std::function<std::string_view()>& next)
      : next_(next) {
    show(repair_(first));
  }

  [[nodiscard]] bool is_spent() const { return is_spent_ && gptr() == egptr(); }

 protected:
  int_type underflow() override {
    while (gptr() == egptr() && !is_spent_) {
      const std::string_view block = next_();
      is_spent_ = block.empty();
      show(repair_(block));
    }
    return gptr() == egptr() ? traits_type::eof() : traits_type::to_int_type(*gptr());
  }

 private:
  void show(std::string_view text) {
    char* const start = const_cast<char*>(text.data());  // it is only read
    setg(start, start, start + text.size());
  }

  const std::function<std::string_view()>& next_;
  JsonRepair repair_;
  bool is_spent_ = false;
};

/// The handler for nlohmann's SAX parser.
class EventParser {
 public:
  EventParser(const JsonListener& listener, const RepairedBlocks& input)
      : listener_(listener), input_(input) {}

  [[nodiscard]] bool found_events() const { return found_events_; }

  bool null() {
    return keep([] { return "null"; });
  }
  bool boolean(bool value) {
    return keep([&] { return value ? "true" : "false"; });
  }
  bool number_integer(std::int64_t value) { return number(value); }
  bool number_unsigned(std::uint64_t value) { return number(value); }
  bool number_float(double value, const std::string& text) {
    constexpr double exact_to_nanoseconds = 1e12;
    if (value_ != nullptr)
      value_->number = value < exact_to_nanoseconds ? value : std::strtold(text.c_str(), nullptr);
    return keep([&] { return text; });
  }
  bool string(std::string& text) {
    if (value_ != nullptr) value_->text = text;
    return keep([&] { return Json(text).dump(); });
  }
  static bool binary(Json::binary_t& /*value*/) { return false; }

  bool start_object(std::size_t /*size*/) {
    if (depth_ == events_depth_) {
      for (JsonEvent::Value& value : event_.values) {
        value.number.reset();
        value.text.clear();
      }
    }
    return enter('{');
  }
  bool end_object() {
    if (depth_ == events_depth_ + 1) {
      ++events_;
      listener_.event(event_);
    }
    return leave('}');
  }
  bool start_array(std::size_t /*size*/) {
    if (depth_ == 0 || (depth_ == 1 && root_key_ == "traceEvents")) {
      events_depth_ = depth_ + 1;
      found_events_ = true;
    }
    return enter('[');
  }
  bool end_array() {
    if (depth_ == events_depth_) events_depth_ = outside;
    return leave(']');
  }

  bool key(std::string& name) {
    const auto& names = key_names.names;
    const auto* const first_argument = names.begin() + static_cast<int>(Key::Bytes);
    const auto choose = [&](const auto* first, const auto* last) {
      const auto* const found = std::find(first, last, name);
      value_ = found == last ? nullptr : &event_.values[found - names.begin()];
    };
    if (depth_ == events_depth_ + 1) {
      is_in_arguments_ = name == "args";
      choose(names.begin(), first_argument);
    } else if (depth_ == events_depth_ + 2 && is_in_arguments_) {
      choose(first_argument, names.end());
    } else if (depth_ == 1) {
      root_key_ = name;
      is_keeping_ = listener_.wants(name);
    } else if (is_keeping_) {
      kept_ += Json(name).dump() + ':';
    }
    return true;
  }

  [[nodiscard]] bool parse_error(std::size_t /*position*/, const std::string& token,
                                 const Json::exception& /*error*/) const {
    if (depth_ > 0 && input_.is_spent()) {
      throw InputError(fmt::format(
          "it is cut short, after {} events. Was the profiler stopped while it wrote?", events_));
    }
    throw InputError(fmt::format(
        "it is not valid JSON after {} events, at '{}'", events_,
        formats::as_utf8(token.substr(token.size() - std::min<std::size_t>(token.size(), 40)))));
  }

 private:
  static constexpr int outside = -3;

  template <class Number>
  bool number(Number value) {
    if (value_ != nullptr) value_->number = value;
    return keep([&] { return std::to_string(value); });
  }

  /// Ends a value, and adds its text to the root's field if that is wanted.
  template <class Text>
  bool keep(const Text& text) {
    value_ = nullptr;
    if (!is_keeping_) return true;
    kept_ += text();
    if (kept_.size() > max_field_size)
      throw InputError(fmt::format("its '{}' is larger than 16 MB", root_key_));
    if (depth_ > 1) {
      kept_ += ',';
    } else {
      is_keeping_ = false;
      listener_.field(root_key_, std::exchange(kept_, {}));
    }
    return true;
  }

  bool enter(char bracket) {
    if (++depth_ > max_depth)
      throw InputError(fmt::format("it nests more than {} deep", max_depth));
    value_ = nullptr;
    if (is_keeping_) kept_ += bracket;
    return true;
  }

  bool leave(char bracket) {
    --depth_;
    if (kept_.ends_with(',')) kept_.pop_back();
    return keep([&] { return bracket; });
  }

  const JsonListener& listener_;
  const RepairedBlocks& input_;
  int depth_ = 0;
  int events_depth_ = outside;
  bool found_events_ = false;
  std::size_t events_ = 0;

  JsonEvent event_;
  JsonEvent::Value* value_ = nullptr;  // that the last key named
  bool is_in_arguments_ = false;

  std::string root_key_;
  bool is_keeping_ = false;
  std::string kept_;
};

}  // namespace

bool read_json_events(std::string_view first_block,
                      const std::function<std::string_view()>& next_block,
                      const JsonListener& listener) {
  RepairedBlocks blocks{first_block, next_block};
  std::istream input{&blocks};
  EventParser parser{listener, blocks};
  Json::sax_parse(input, &parser);
  return parser.found_events();
}

}  // namespace overlap::traces
