// Changed bytes mostly break the JSON. To reach the model, most mutations swap one whole number.

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <string>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t capacity, unsigned seed) {
  constexpr std::array extremes{"0",   "1",   "2",   "1e-300", "1e-12",           "1e-3",
                                "127", "1e6", "1e9", "1e18",   "9007199254740992"};
  constexpr const char* numerals = "0123456789.e+-";
  std::minstd_rand random{seed};
  std::string text{data, data + size};
  const std::size_t digit = text.find_first_of("0123456789", random() % (size + 1));
  if (digit == std::string::npos || random() % 4 == 0)
    return LLVMFuzzerMutate(data, size, capacity);

  const std::size_t first = text.find_last_not_of(numerals, digit) + 1;
  const std::size_t end = text.find_first_not_of(numerals, digit);
  text.replace(first, end - first, extremes.at(random() % extremes.size()));
  text.resize(std::min(text.size(), capacity));
  std::ranges::copy(text, data);
  return text.size();
}
