#pragma once

#include <array>
#include <string>
#include <vector>

#include <sys/types.h>

namespace overlap::calibrate {

/// A child that takes requests of one byte on its standard input, and answers each with one. It
/// must end when its input does.
class SecondProcess {
 public:
  /// Throws `std::system_error` if it cannot be started.
  explicit SecondProcess(const std::vector<std::string>& command);
  SecondProcess(const SecondProcess&) = delete;
  SecondProcess& operator=(const SecondProcess&) = delete;
  ~SecondProcess();

  /// Waits for the answer. Throws `std::runtime_error` if the child has ended.
  void ask(char request);

 private:
  struct Pipe {
    Pipe();
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe();
    void close_writing_end();

    std::array<int, 2> ends{};
  };

  Pipe requests_;  // its reading end stays open here too, so that a write raises no SIGPIPE
  Pipe answers_;
  pid_t child_;
};

}  // namespace overlap::calibrate
