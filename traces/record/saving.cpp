#include "traces/record/saving.hpp"

#include <array>
#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include "formats/name_pattern.hpp"
#include "traces/files/trace_file.hpp"

namespace overlap::traces {
namespace {

namespace fs = std::filesystem;

/// Returns the first of name-1, name-2 and so on that nothing has.
fs::path unused_name(const fs::path& name) {
  for (int number = 1;; ++number) {
    const fs::path numbered = formats::with_suffix(name, std::to_string(number));
    std::error_code unreachable;
    if (!fs::exists(fs::symlink_status(numbered, unreachable))) return numbered;
  }
}

}  // namespace

bool TraceSaver::save(const Trace& trace) {
  if (write(trace, name_) || is_saved_) return true;
  const std::array<const char*, 4> folders{std::getenv("TMPDIR"), "/tmp", std::getenv("HOME"),
                                           "/dev/shm"};
  for (const char* folder : folders) {
    if (folder == nullptr || *folder == '\0') continue;
    // Only its owner can read such a folder.
    std::string own = fs::path{folder} / "overlap-trace-XXXXXX";
    if (mkdtemp(own.data()) == nullptr) continue;
    const fs::path other = fs::path{own} / "trace.json.gz";
    if (!write(trace, other)) {
      rmdir(own.c_str());
      continue;
    }
    name_ = other;
    is_where_asked_ = false;
    return true;
  }
  return false;
}

bool TraceSaver::write(const Trace& trace, const fs::path& name) {
  try {
    if (!is_saved_ && name == name_) move_old_trace_aside();
    formats::write_in_pieces(name,
                             [&](const formats::TextSink& sink) { write_trace(trace, sink); });
    return is_saved_ = true;
  } catch (const std::exception& error) {
    note_(error.what());
    return false;
  }
}

void TraceSaver::move_old_trace_aside() const {
  if (formats::is_stream(name_) || formats::kind_of_file(name_) != formats::FileKind::Trace) return;
  const fs::path aside = unused_name(name_);
  fs::rename(name_, aside);
  note_(fmt::format("moved the earlier {} to {}", name_.string(), aside.string()));
}

}  // namespace overlap::traces
