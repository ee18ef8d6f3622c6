#include "traces/record/recording.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <dlfcn.h>
#include <fmt/format.h>

#include "formats/files.hpp"
#include "traces/log.hpp"

namespace overlap::traces {

namespace fs = std::filesystem;

Recording::Recording() {
  if (recorder_library().empty()) {
    throw std::runtime_error(
        "this overlap was built without CUPTI, so it cannot record. Build it with a whole CUDA "
        "toolkit, or with environment.yml");
  }
  if (const char* other = std::getenv("CUDA_INJECTION64_PATH");
      other != nullptr && *other != '\0') {
    throw std::runtime_error(
        fmt::format("CUDA_INJECTION64_PATH already names {}, and CUPTI serves only one profiler. "
                    "Run without that one",
                    other));
  }
  std::string name = fs::absolute(fs::temp_directory_path() / "overlap-record-XXXXXX");
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  folder_ = name;
  formats::write_atomically(library(), recorder_library());
}

Recording::~Recording() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

Exit Recording::run(const std::vector<std::string>& command, bool hashes_contents) const {
  std::map<std::string, std::string> variables{{"CUDA_INJECTION64_PATH", library()},
                                               {"NVTX_INJECTION64_PATH", library()},
                                               {log::folder_variable, folder_}};
  if (hashes_contents) variables[log::contents_variable] = "1";
  return run_in_foreground(command, variables);
}

std::optional<std::string> Recording::load_error() const {
  return dlopen(library().c_str(), RTLD_NOW) != nullptr ? std::nullopt
                                                        : std::optional<std::string>{dlerror()};
}

void Recording::record_this_process() const {
  if (const std::optional<std::string> error = load_error()) throw std::runtime_error(*error);
  setenv(log::folder_variable, folder_.c_str(), 1);
  reinterpret_cast<int (*)()>(dlsym(dlopen(library().c_str(), RTLD_NOW), "InitializeInjection"))();
}

}  // namespace overlap::traces
