#include "calibrate/second_process.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine/spawn.hpp"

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

SecondProcess::SecondProcess(const std::vector<std::string>& command)
    : child_(machine::spawn(
          command, {{{STDIN_FILENO, requests_.ends[0]}, {STDOUT_FILENO, answers_.ends[1]}}})) {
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
