#pragma once

#include "calibrate/second_process.hpp"
#include "model/profile.hpp"

namespace overlap::calibrate {

/// Times this process's work on the current device beside that of one that is in `serve_loads`. It
/// takes about half a second.
model::ProcessSharing measure_process_sharing(SecondProcess& other, const DeviceShape& shape);

/// Keeps the current device busy in the ways that standard input asks for, until that ends.
void serve_loads(const DeviceShape& shape);

}  // namespace overlap::calibrate
