#include "cli/console.hpp"

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <thread>

#include <gtest/gtest.h>

namespace overlap::cli {
namespace {

using namespace std::chrono_literals;

constexpr int stopped_in_order = 42;

/// Ends the process, since a request to stop holds for good.
[[noreturn]] void signal_twice(int signal, std::chrono::milliseconds apart) {
  std::ostringstream text;
  Console console{text, text, false, "overlap bench"};
  const plan::Progress progress = console.progress();
  progress("before: working");
  std::raise(signal);
  std::this_thread::sleep_for(apart);
  std::raise(signal);
  try {
    progress("after: working");
  } catch (const plan::Interrupted&) {
    std::_Exit(stopped_in_order);
  }
  std::_Exit(EXIT_SUCCESS);
}

TEST(ConsoleDeathTest, TakesASignalThatComesTwiceInARowAsOne) {
  EXPECT_EXIT(signal_twice(SIGINT, 0ms), testing::ExitedWithCode(stopped_in_order), "");
  EXPECT_EXIT(signal_twice(SIGTERM, 0ms), testing::ExitedWithCode(stopped_in_order), "");
}

TEST(ConsoleDeathTest, QuitsAtOnceOnlyOnALaterCtrlC) {
  EXPECT_EXIT(signal_twice(SIGINT, 300ms), testing::KilledBySignal(SIGINT), "");
  EXPECT_EXIT(signal_twice(SIGTERM, 300ms), testing::ExitedWithCode(stopped_in_order), "");
}

}  // namespace
}  // namespace overlap::cli
