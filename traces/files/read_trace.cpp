#include <fmt/format.h>

#include "overlap/plan/errors.hpp"
#include "traces/files/trace_file.hpp"

namespace overlap::traces {
namespace {

namespace fs = std::filesystem;

Trace read_by_contents(const fs::path& path, formats::InputFile& file, std::string_view start) {
  if (path.extension() == ".nsys-rep" || path.extension() == ".qdrep" ||
      start.starts_with("NVIDIA Tegra Profiler Report")) {
    throw InputError(
        fmt::format("only Nsight Systems can read its reports. Export it with: nsys export "
                    "--type sqlite --output {} {}",
                    formats::shell_quoted(fs::path{path}.replace_extension(".sqlite")),
                    formats::shell_quoted(path)));
  }
  if (start.starts_with("SQLite format 3")) return read_nsys_export(path);
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  const std::size_t first = start.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) throw InputError("the file is empty");
  if ((start[first] != '{' && start[first] != '[') || start.find('\0') != std::string_view::npos) {
    throw InputError(
        "it is not a trace from `overlap record`, a PyTorch profiler's JSON in UTF-8, or an SQLite "
        "export of Nsight Systems");
  }
  return read_json_trace(start, [&] { return file.next_block(); });
}

}  // namespace

Trace read_trace(const fs::path& path) {
  formats::InputFile file{path};
  const std::string_view start = file.next_block();
  try {
    Trace trace = read_by_contents(path, file, start);
    if (!trace.activities.empty()) return trace;
    throw InputError(trace.source == Source::NsightSystems
                         ? "it has no kernels or copies; profile with --trace=cuda"
                         : "it has no kernels or copies. PyTorch's profiler records them only with "
                           "ProfilerActivity.CUDA");
  } catch (const formats::UnreadableFile&) {
    throw;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace overlap::traces
