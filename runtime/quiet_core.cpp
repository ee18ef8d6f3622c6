#include "runtime/quiet_core.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <optional>

#include <sched.h>

#include "runtime/core_search.hpp"

namespace overlap::runtime {
namespace {

/// The compiler must compute the value as written, and cannot merge or drop the steps.
void keep(std::uint64_t& value) { asm volatile("" : "+r"(value)); }

/// Long and full of branches, like the driver's code. A tight loop misses some neighbours that slow
/// the driver just as much.
void library_calls() {
  std::array<char, 64> text{};
  for (int call = 0; call < 8; ++call) {
    std::snprintf(text.data(), text.size(), "%g %d %s", 1.234 * call, call, "abc");
    asm volatile("" : : "r"(text.data()) : "memory");
  }
}

void dependent_steps() {
  std::uint64_t value = 1;
#pragma GCC unroll 8
  for (int step = 0; step < 1024; ++step) keep(value *= value);
}

class ThisHost {
 public:
  static Seconds now() { return std::chrono::steady_clock::now().time_since_epoch(); }
  static CoreReading read_core() {
    return {least_time(library_calls), least_time(dependent_steps)};
  }

  /// The scheduler leaves a running thread where it is, so it need not stay bound.
  void next_core() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
    do {
      core_ = (core_ + 1) % CPU_SETSIZE;
    } while (!CPU_ISSET(core_, &allowed));
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(core_, &only);
    sched_setaffinity(0, sizeof only, &only);
    sched_setaffinity(0, sizeof allowed, &allowed);
  }

 private:
  /// Of three tries, since an interrupt may lengthen one.
  static Seconds least_time(void (*work)()) {
    const auto time = [&] { return time_on_host(work, [] {}).enqueue; };
    return std::min({time(), time(), time()});
  }

  int core_ = 0;
};

thread_local ThisHost this_host;
thread_local std::optional<CoreSearch<ThisHost>> known_search;

CoreSearch<ThisHost>& search() {
  return known_search ? *known_search : known_search.emplace(this_host);
}

}  // namespace

void tour_cores_briefly() {
  if (!known_search) known_search.emplace(this_host, std::chrono::milliseconds{10});
}

void find_quiet_core() { search().settle(); }

RunTime take_quiet_sample(const std::function<RunTime()>& run) { return search().sample(run); }

}  // namespace overlap::runtime
