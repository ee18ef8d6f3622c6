#include "library/trials.hpp"

#include <algorithm>
#include <array>

namespace overlap::library {
namespace {

/// How far behind a plan may be after one run, after two, and so on. Its first also makes its
/// streams and events.
constexpr std::array allowed_lag{2.0, 1.1, 1.03, 1.01};

}  // namespace

std::size_t Trials::leader() const {
  return std::ranges::min_element(entries_, {}, &Entry::fastest) - entries_.begin();
}

bool Trials::is_in(const Entry& entry) const {
  if (entry.runs == 0) return true;
  return entry.runs <= allowed_lag.size() &&
         entry.fastest <= entries_[leader()].fastest * allowed_lag[entry.runs - 1];
}

bool Trials::are_over() const {
  const Entry& first = entries_[leader()];
  return std::ranges::none_of(entries_,
                              [&](const Entry& each) { return &each != &first && is_in(each); });
}

std::size_t Trials::next() const {
  if (are_over()) return leader();
  const auto turn = [&](const Entry& each) { return std::pair{!is_in(each), each.runs}; };
  return std::ranges::min_element(entries_, {}, turn) - entries_.begin();
}

Seconds Trials::time_of(std::size_t plan) const {
  return entries_[plan].runs > 0 ? entries_[plan].fastest : Seconds{};
}

void Trials::add(std::size_t plan, Seconds time) {
  ++entries_[plan].runs;
  entries_[plan].fastest = std::min(entries_[plan].fastest, time);
}

}  // namespace overlap::library
