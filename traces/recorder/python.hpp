#pragma once

#include <cstdint>

// If the process is a Python interpreter, its functions are found by name. All are of the stable
// ABI, so one recorder serves every version.

namespace overlap::recorder {

/// The id under which the line of Python that led to this call will be logged, or 0 if none will.
std::uint32_t request_python_line();

/// Python ends by the signal after a Ctrl-C, and so never runs C's exit handlers.
void at_python_exit(void (*handler)());

}  // namespace overlap::recorder
