#pragma once

#include <span>

#include "traces/advice/advice.hpp"

namespace overlap::traces {

/// Sets what the advice says of a fix: its summary, conditions, sites and edits.
void put_in_words(Advice& advice, const Fix& fix, const Trace& trace);
/// The names of the sites, the costliest first.
std::vector<std::string> costliest(const SiteTimes& sites, const Trace& trace);

/// The advice that text and pages show. JSON has all of it.
std::span<const Advice> shown_advice(const TraceAnswer& answer);

struct Recipe {
  std::string title;
  std::vector<Instruction> edits;
};

/// How to make the first fix, and then what the others that are shown need besides. No passage of
/// code comes twice.
std::vector<Recipe> recipes_of(const TraceAnswer& answer);
/// What to do, and where.
std::string heading_of(const Instruction& edit);

/// The first sentence of an answer: the time, and where most of it goes.
std::string headline(const TraceAnswer& answer);
/// Of its second picture.
std::string title_of_prediction(const TraceAnswer& answer);
/// The interval, and what is paid once.
std::string range_of_time(const Advice& advice, const TraceAnswer& answer);
/// Each condition as an "if" or a question, or that there is none, and the memory that it takes.
std::vector<std::string> conditions_of(const Advice& advice);
/// For an answer with no advice.
std::string nothing_to_gain(const TraceAnswer& answer);
/// What a change that does not help would do.
std::string verdict_on(const Advice& advice, const TraceAnswer& answer);

}  // namespace overlap::traces
