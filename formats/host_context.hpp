#pragma once

#include <string>

namespace overlap::formats {

/// The host, as a JSON object with the fields of Google Benchmark's `context`.
std::string describe_host();

}  // namespace overlap::formats
