#include "overlap/plan/errors.hpp"
#include "traces/files/trace_file.hpp"

namespace overlap::traces {

Trace read_nsys_export(const std::filesystem::path& /*path*/) {
  throw InputError(
      "this overlap was built without SQLite. Install its headers (libsqlite3-dev) and build "
      "again");
}

}  // namespace overlap::traces
