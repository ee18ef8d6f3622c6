// Usage: pretend_cuda_program [crash|unfinished]. It logs what the recorder would for a program
// that sends one buffer three times, from two lines, and changes it before the last.

#include <csignal>
#include <string>

#include "traces/recorder/call_stack.hpp"
#include "traces/recorder/contents.hpp"
#include "traces/recorder/log_writer.hpp"

namespace {

using namespace overlap::recorder;
namespace entries = overlap::traces::log;

// As if the runtime had debug information.
#line 1 "/usr/local/cuda/runtime.cpp"
[[gnu::noinline]] void cuda_memcpy(const std::string& buffer, bool has_run) {
  static std::uint32_t correlation = 0;
  const entries::Time start = now();
  const entries::Call call{start,
                           start + 10,
                           thread_id(),
                           ++correlation,
                           text_id("cuMemcpyHtoD_v2"),
                           0,
                           current_stack(),
                           0,
                           1,
                           reinterpret_cast<std::uintptr_t>(buffer.data()),
                           buffer.size()};
  append(call);
  hash_contents(call, false);
  if (has_run)
    append(entries::Activity{start + 2, start + 9, buffer.size(), 0, 7, correlation, 0,
                             entries::Activity::Kind::H2D, true});
}

}  // namespace

#line 1 "user.cpp"
int main(int argc, char** argv) {
  const std::string how = argc > 1 ? argv[1] : "";
  std::string buffer(200'000, 's');
  for (int turn = 0; turn < 2; ++turn) cuda_memcpy(buffer, true);
  buffer.back() = '!';
  cuda_memcpy(buffer, how != "unfinished");
  if (how == "crash") std::raise(SIGKILL);
}
