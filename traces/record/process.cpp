#include "traces/record/process.hpp"

#include <array>
#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace overlap::traces {
namespace {

constexpr std::array passed_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!variables.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : variables) (entries.emplace_back(name) += '=') += value;
  return entries;
}

/// Holds signals back for as long as it lives, so that `sigwaitinfo` can take them.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigemptyset(&blocked);
    for (const int signal : passed_signals) sigaddset(&blocked, signal);
    sigaddset(&blocked, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    // If it were ignored, there would be no status to wait for.
    std::signal(SIGCHLD, SIG_DFL);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() {
    // One that was meant for the program must not cost it its trace.
    for (constexpr timespec no_wait{}; sigtimedwait(&blocked, nullptr, &no_wait) > 0;) {
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  sigset_t blocked{};
  sigset_t before{};
};

}  // namespace

Exit run_in_foreground(const std::vector<std::string>& command,
                       const std::map<std::string, std::string>& variables) {
  const BlockedSignals signals;
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &signals.before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const std::vector<std::string> environment = environment_with(variables);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), nullptr, &attributes,
                                 pointers_to(command).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot run " + command.front());

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t sent{};
    const int signal = sigwaitinfo(&signals.blocked, &sent);
    // A terminal sends its keys to the whole group, and twice could mean more than once.
    const bool is_from_keyboard = sent.si_code == SI_KERNEL && signal != SIGHUP;
    if (signal > 0 && signal != SIGCHLD && !is_from_keyboard && sent.si_pid != child)
      kill(child, signal);
  }
  return WIFSIGNALED(status) ? Exit{128 + WTERMSIG(status), WTERMSIG(status)}
                             : Exit{WEXITSTATUS(status)};
}

bool run_filter(const std::vector<std::string>& command, const std::filesystem::path& input,
                const std::filesystem::path& output) {
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &actions, nullptr,
                                 pointers_to(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  return error == 0 && waitpid(child, &status, 0) == child && status == 0;
}

int exit_likewise(Exit exit) {
  if (exit.signal == 0) return exit.status;
  // Ours could replace the program's core dump.
  constexpr rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(exit.signal, SIG_DFL);
  std::raise(exit.signal);
  return exit.status;
}

}  // namespace overlap::traces
