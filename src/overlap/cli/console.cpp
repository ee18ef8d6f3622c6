#include "overlap/cli/console.hpp"

#include <algorithm>
#include <cctype>
#include <csignal>
#include <ostream>
#include <utility>

namespace overlap::cli {
namespace {

volatile std::sig_atomic_t stop_requested = 0;

void catch_signal(int signal) {
  struct sigaction action{};
  action.sa_handler = [](int) { stop_requested = 1; };
  // A second Ctrl-C ends the program at once. Launchers often send SIGTERM twice, and mean it once.
  action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0));
  sigaction(signal, &action, nullptr);
}

}  // namespace

Console::Console(std::ostream& out, std::ostream& err, bool err_is_terminal, std::string command)
    : out_(out), err_(err), terminal_(err_is_terminal), command_(std::move(command)) {}

std::ostream& Console::out() {
  clear_line();
  return out_;
}

void Console::note(std::string_view text) {
  clear_line();
  err_ << "overlap: " + std::string{text} + '\n';  // in one write, or the lines of ranks would mix
}

void Console::warn(std::string_view text) { note("warning: " + std::string{text}); }

Progress Console::progress() {
  catch_signal(SIGINT);
  catch_signal(SIGTERM);
  return {[this](const std::string& activity) {
    if (stop_requested != 0) throw Interrupted{};
    show(terminal_ ? activity : activity.substr(0, activity.rfind(':')));
  }};
}

void Console::show(const std::string& activity) {
  if (activity == shown_) return;
  shown_ = activity;
  err_ << (terminal_ ? "\r\033[K" + activity : activity + "\n") << std::flush;
}

void Console::clear_line() {
  if (terminal_ && !shown_.empty()) err_ << "\r\033[K" << std::flush;
  shown_.clear();
}

std::string shell_quoted(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view{"+,-./:=@_"}.find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string{"'\\''"} : std::string{c};
  return quoted + "'";
}

}  // namespace overlap::cli
