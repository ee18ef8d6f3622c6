#include "calibrate/second_process.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace overlap::calibrate {

SecondProcess::Pipe::Pipe() {
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
}

SecondProcess::Pipe::~Pipe() {
  close(ends[0]);
  close_writing_end();
}

void SecondProcess::Pipe::close_writing_end() {
  if (ends[1] >= 0) close(std::exchange(ends[1], -1));
}

SecondProcess::SecondProcess(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, requests_.ends[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, answers_.ends[1], STDOUT_FILENO);
  const int error = posix_spawn(&child_, words.front(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot run " + command.front());
  answers_.close_writing_end();
}

SecondProcess::~SecondProcess() {
  requests_.close_writing_end();
  TEMP_FAILURE_RETRY(waitpid(child_, nullptr, 0));
}

void SecondProcess::ask(char request) {
  if (write(requests_.ends[1], &request, 1) != 1 ||
      TEMP_FAILURE_RETRY(read(answers_.ends[0], &request, 1)) != 1)
    throw std::runtime_error("the second process has ended");
}

}  // namespace overlap::calibrate
