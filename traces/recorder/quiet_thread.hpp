#pragma once

#include <csignal>
#include <thread>

namespace overlap::recorder {

/// Starts a thread that takes no signals, since the program's must go to its own threads.
inline void start_quiet_thread(void (*work)()) {
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread{work}.detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace overlap::recorder
