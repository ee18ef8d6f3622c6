#pragma once

#include <string_view>

#include "traces/advice/pricer.hpp"

namespace overlap::traces {

/// Sets the advice's summary, assumptions and sites.
void put_in_words(Advice& advice, const Outcome& outcome, const Trace& trace,
                  bool is_proven = true);

/// How to make a change, in a few lines of CUDA or of PyTorch.
std::string_view fix_for(Change change, bool is_python);

/// The first sentence of an answer: the time, and where most of it goes.
std::string headline(const TraceAnswer& answer);
/// Of its second picture.
std::string title_of_prediction(const TraceAnswer& answer);
/// The interval, and what is paid once.
std::string range_of_time(const Advice& advice, const TraceAnswer& answer);
/// Each assumption as an "if", or that there is none.
std::vector<std::string> conditions_of(const Advice& advice);
/// For an answer with no advice.
std::string nothing_to_gain(const TraceAnswer& answer);
/// What a change that does not help would do.
std::string verdict_on(const Advice& advice, const TraceAnswer& answer);

}  // namespace overlap::traces
