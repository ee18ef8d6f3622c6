// Usage: pretend_cuda_program [HOW ...]. It logs what the recorder would for a program that sends
// one buffer three times, from two lines, and changes it before the last. Then it goes on as it is
// told.

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <thread>
#include <utility>

#include <dlfcn.h>
#include <sys/resource.h>

#include "traces/recorder/call_stack.hpp"
#include "traces/recorder/contents.hpp"
#include "traces/recorder/log_writer.hpp"
#include "traces/recorder/python.hpp"
#include "traces/recorder/wide_text.hpp"

namespace {

using namespace overlap::recorder;
namespace entries = overlap::traces::log;
using Kind = entries::Activity::Kind;

std::uint32_t correlation = 0;

void log_transfer(Kind kind, std::size_t bytes, std::uint32_t copies = 1) {
  const entries::Time start = now();
  append(entries::Activity{start, start + 100, bytes, 0, 7, correlation, 0, kind, true, copies});
}

/// One buffer, at an address that the host cannot read.
struct Gpu final : DeviceReader {
  static constexpr std::uint64_t base = 64;

  [[nodiscard]] bool is_device_memory(std::uint64_t /*address*/) const override { return true; }
  [[nodiscard]] bool wait_for_earlier_work() const override { return earlier_work(); }
  [[nodiscard]] bool read(std::uint64_t address, std::span<char> into) const override {
    ++correlation;
    log_transfer(Kind::D2H, into.size());
    return memory.copy(into.data(), into.size(), address - base) == into.size();
  }

  std::string memory = std::string(1'500'000, '\0');
  std::function<bool()> earlier_work = [] { return true; };
};

void cuda_memcpy(Gpu& gpu, const std::string& buffer, bool has_run = true);

/// The batch has three H2D copies with a D2H copy among them, and CUPTI gives a record each way.
void send_batch(std::size_t bytes_in_record) {
  const entries::Time start = now();
  append(entries::Call{start, now(), thread_id(), ++correlation, text_id("cuMemcpyBatchAsync_v2")});
  append(entries::BatchedCopy{0xd100, 0xa100, 10, correlation, Kind::H2D});
  append(entries::BatchedCopy{0xa200, 0xd200, 20, correlation, Kind::D2H});
  append(entries::BatchedCopy{0xd300, 0xa300, 20, correlation, Kind::H2D});
  append(entries::BatchedCopy{0xd400, 0xa400, 30, correlation, Kind::H2D});
  log_transfer(Kind::H2D, bytes_in_record, 3);
  std::this_thread::sleep_for(std::chrono::microseconds{1});
  log_transfer(Kind::D2H, 20);
}

void fill_log(Gpu& gpu) {
  constexpr rlimit two_blocks{2 * entries::block_size, 2 * entries::block_size};
  setrlimit(RLIMIT_FSIZE, &two_blocks);
  for (int copy = 0; copy < 30'000; ++copy) cuda_memcpy(gpu, "small");
}

void wait_until_removed(const char* file) {
  std::ofstream{file}.close();
  while (std::filesystem::exists(file)) std::this_thread::sleep_for(std::chrono::milliseconds{10});
}

/// Runs a script in that libpython. Its argument is the address of a function that makes a copy.
int run_python(const char* library, char* script) {
  void* const python = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
  if (python == nullptr) return 1;
  void (*const copy)() = [] {
    static Gpu gpu;
    cuda_memcpy(gpu, "small");
  };
  std::string name = "python3";
  std::string address = std::to_string(reinterpret_cast<std::uintptr_t>(copy));
  std::array words{name.data(), script, address.data()};
  return reinterpret_cast<int (*)(int, char**)>(dlsym(python, "Py_BytesMain"))(words.size(),
                                                                               words.data());
}

void go_on(const std::string& how, Gpu& gpu, std::string& buffer) {
  entries::Process& process = process_entry();
  if (how == "crash") std::raise(SIGKILL);
  if (how == "_exit") std::_Exit(0);
  if (how == "chatter") {
    while (std::puts("chatter") >= 0) {
    }
  }
  if (how == "send") cuda_memcpy(gpu, buffer);
  if (how == "unseen") cuda_memcpy(gpu, buffer, false);
  if (how == "dropped") ++process.dropped;
  if (how == "timeless") ++process.timeless;
  if (how == "fault") append(entries::Failure{text_id("a kernel failed")});
  if (how == "overwrite") ++gpu.memory.back();
  if (how == "stall") gpu.earlier_work = [] { return false; };
  if (how == "fill-late") gpu.earlier_work = [&] { return (buffer.back() = 's') != 0; };
  if (how == "batch") send_batch(60);
  if (how == "odd-batch") send_batch(61);
  if (how == "fill-log") fill_log(gpu);
  if (how == "linger") wait_until_removed("lingering");
  if (how == "wide")
    append(entries::Range{now(), 0, thread_id(), text_id(narrowed(L"é段😀\xd800\x110000"))});
}

// As if the runtime had debug information.
#line 1 "/usr/local/cuda/runtime.cpp"
[[gnu::noinline]] void cuda_memcpy(Gpu& gpu, const std::string& buffer, bool has_run) {
  const auto source = reinterpret_cast<std::uintptr_t>(buffer.data());
  const BeforeCopy before = are_contents_wanted()
                                ? look_before_copy(Gpu::base, source, buffer.size(), gpu)
                                : BeforeCopy{};
  const entries::Time start = now();
  entries::Call call{start, start + 10, thread_id(), ++correlation, text_id("cuMemcpyHtoD_v2")};
  call.stack = current_stack();
  call.python_line = python_line(false);
  call.handle = Gpu::base;
  call.source = source;
  call.bytes = buffer.size();
  append(call);
  hash_contents(call, false, before);
  buffer.copy(gpu.memory.data(), buffer.size());
  if (has_run) log_transfer(Kind::H2D, buffer.size());
}

}  // namespace

#line 1 "user.cpp"
int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc == 4 && std::string{argv[1]} == "python") return run_python(argv[2], argv[3]);
  Gpu gpu;
  std::string buffer(gpu.memory.size(), 's');
  for (int turn = 0; turn < 2; ++turn) cuda_memcpy(gpu, buffer);
  buffer.back() = '!';
  cuda_memcpy(gpu, buffer);
  for (int word = 1; word < argc; ++word) go_on(argv[word], gpu, buffer);
  process_entry().has_flushed = true;
}
