#pragma once

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <overlap/overlap.hpp>

// What the examples print. None of it is needed to use the library.

inline double milliseconds(overlap::Seconds time) { return 1e3 * time.count(); }

inline std::string plan_name(overlap::Strategy strategy, std::size_t chunks) {
  return std::string{overlap::strategy_names[strategy]} + "/" + std::to_string(chunks);
}

template <class Runner>
overlap::Seconds median_time(Runner& runner, std::size_t runs) {
  std::vector<overlap::Seconds> times(runs);
  std::ranges::generate(times, [&] { return runner.run(); });
  std::ranges::sort(times);
  return times[runs / 2];
}

/// Shows how the model's pick did, against its prediction and against trying every plan.
template <class Runner>
int judge(const char* name, Runner& runner, const overlap::Job& job) {
  while (runner.choice().basis == overlap::Basis::Measuring) runner.run();
  const overlap::Choice pick = runner.choice();
  const overlap::Seconds measured = median_time(runner, 15);
  std::printf("%s: auto picks %s, predicts %.2f ms and takes %.2f ms (error %+.1f%%)\n", name,
              plan_name(pick.strategy, pick.chunks).c_str(), milliseconds(pick.predicted),
              milliseconds(measured), 100 * (pick.predicted / measured - 1));

  const std::vector<overlap::SweptCase> sweep = overlap::bench(job, name);
  int wrong = 0;
  for (const overlap::SweptCase& each : sweep) {
    if (!each.fault.empty()) wrong += std::printf("wrong: %s\n", each.fault.c_str());
    if (each.strategy != pick.strategy || each.chunks != pick.chunks) continue;
    std::printf("%s: of %zu plans the best is %s at %.2f ms, and the pick is %.1f%% behind\n", name,
                sweep.size(), plan_name(sweep[0].strategy, sweep[0].chunks).c_str(),
                milliseconds(sweep[0].measured), 100 * (each.measured / sweep[0].measured - 1));
  }
  return wrong > 0 ? 1 : 0;
}

inline int fail(const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
