#pragma once

#include <filesystem>
#include <functional>

#include "formats/files.hpp"
#include "traces/trace.hpp"

namespace overlap::traces {

constexpr std::string_view trace_format = "overlap-trace";
constexpr std::size_t trace_version = 1;

/// Reads one of ours, one of PyTorch's profiler, or an SQLite export of Nsight Systems, whatever
/// its name. It has GPU work. Throws `InputError`, naming the cause.
Trace read_trace(const std::filesystem::path& path);

/// The first two kinds, from blocks of their text. The last block is empty.
Trace read_json_trace(std::string_view first_block,
                      const std::function<std::string_view()>& next_block);
/// The third kind.
Trace read_nsys_export(const std::filesystem::path& path);

/// Ours is the Trace Event Format as PyTorch writes it, with a few more fields, so Perfetto opens
/// it.
void write_trace(const Trace& trace, const formats::TextSink& sink);

}  // namespace overlap::traces
