#include "traces/files/repaired_json.hpp"

#include <algorithm>
#include <array>

#include "formats/json.hpp"

namespace overlap::traces {
namespace {

constexpr std::size_t longest_token = 1'000'000;

enum class Character : std::uint8_t { Word, Space, Punctuation, Quote };

constexpr auto characters = [] {
  std::array<Character, 256> table{};
  for (const char c : std::string_view{" \t\r\n"}) table[c] = Character::Space;
  for (const char c : std::string_view{"{}[]:,"}) table[c] = Character::Punctuation;
  table['"'] = Character::Quote;
  return table;
}();

Character class_of(unsigned char c) { return characters[c]; }

bool is_escape(std::string_view after) {
  if (!after.starts_with('u')) return after.find_first_of("\"\\/bfnrt") == 0;
  // Half of a surrogate pair is refused by the parser, and whole pairs are too rare to tell apart.
  return after.size() > 4 &&
         after.substr(1, 4).find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos &&
         ((after[1] != 'd' && after[1] != 'D') || after[2] <= '7');
}

std::string repaired_string(std::string_view inside) {
  std::string text;
  for (std::size_t at = 0; at < inside.size(); ++at) {
    const char c = inside[at];
    if (c == '\\') {
      text += {c, is_escape(inside.substr(at + 1)) ? inside[++at] : c};
    } else {
      text += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return '"' + formats::as_utf8(text) + '"';
}

}  // namespace

std::string_view JsonRepair::operator()(std::string_view block) {
  repaired_.clear();
  unfinished_ += block;
  std::string_view text = unfinished_;
  for (std::size_t taken = 1; !text.empty() && taken > 0; text.remove_prefix(taken)) {
    taken = 1;
    switch (class_of(text.front())) {
      case Character::Space: break;
      case Character::Punctuation: repaired_ += text.front(); break;
      case Character::Quote: taken = add_string(text); break;
      case Character::Word: taken = add_word(text, block.empty()); break;
    }
  }
  if (text.size() > longest_token) throw InputError("it has a string or a word of more than 1 MB");
  unfinished_.erase(0, unfinished_.size() - text.size());
  return repaired_;
}

std::size_t JsonRepair::add_string(std::string_view text) {
  bool is_plain = true;
  for (std::size_t at = 1; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    if (c == '"') {
      if (is_plain) {
        repaired_ += text.substr(0, at + 1);
      } else {
        repaired_ += repaired_string(text.substr(1, at - 1));
      }
      return at + 1;
    }
    is_plain &= c >= ' ' && c < 128 && c != '\\';
    if (c == '\\') ++at;
  }
  return 0;
}

std::size_t JsonRepair::add_word(std::string_view text, bool is_last) {
  const std::string_view word{text.begin(), std::ranges::find_if(text, [](char c) {
                                return class_of(c) != Character::Word;
                              })};
  if (word.size() == text.size() && !is_last) return 0;
  constexpr std::array<std::string_view, 9> not_numbers{
      "inf", "-inf", "nan", "-nan", "NaN", "Infinity", "-Infinity", "N/A", "None"};
  const bool is_number = word.back() <= '9';
  repaired_ += !is_number && std::ranges::count(not_numbers, word) > 0 ? "null" : word;
  repaired_ += ' ';  // or two words would become one
  return word.size();
}

}  // namespace overlap::traces
