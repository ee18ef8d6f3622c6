#include <iostream>

#include <unistd.h>

#include "cli/program.hpp"

int main(int argc, char** argv) {
  return overlap::cli::run_program({argv + 1, argv + argc}, std::cout, std::cerr,
                                   isatty(STDERR_FILENO) != 0, "/proc/self/exe");
}
