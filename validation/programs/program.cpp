// Usage: PROGRAM [REPEATS [FORM...]], where a form is "plain" or fixes such as "pin+overlap".
// A form that ends in "?" is a suspected fix.
// It prints a line of JSON for each form. With "cued" for REPEATS, it runs at each moment of the
// monotonic clock that it reads, and prints how long after that it ended.

#include "validation/programs/program.hpp"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include <nvtx3/nvToolsExt.h>

namespace programs {
namespace {

struct Trial {
  std::string form;
  const std::function<void()>* work = nullptr;
  std::string times;
};

long repeats = 1;
bool is_cued = false;
std::vector<Trial> trials;
std::size_t set_up = 0;  // of them

std::span<float> allocate_host(std::size_t count, bool is_pinned) {
  if (!is_pinned) return {new float[count], count};
  void* memory = nullptr;
  check(cudaMallocHost(&memory, count * sizeof(float)));
  return {static_cast<float*>(memory), count};
}

std::span<float> allocate_device(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(float)));
  return {static_cast<float*>(memory), count};
}

void run_on_cue(const std::function<void()>& work) {
  const auto now = [] {
    return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}
        .count();
  };
  std::cout << "ready\n";  // reading flushes it
  double start = 0;
  while (std::cin >> start) {
    while (now() < start) {
    }
    work();
    std::cout << now() - start << '\n';
  }
}

void run_next_form() {
  const Trial& trial = trials[set_up];
  const auto has = [&](const char* fix) { return trial.form.find(fix) != std::string::npos; };
  const double sum = run({has("pin"), has("batch"), has("keep"), has("reuse"), has("unsync"),
                          has("overlap"), has("?")});
  std::printf("{\"form\": \"%s\", \"times_s\": [%s], \"sum\": %.17g}\n", trial.form.c_str(),
              trial.times.c_str(), sum);
}

}  // namespace

// The next form is set up within this one's call, so that all exist at once and can take turns.
void timed(const std::function<void()>& work) {
  work();
  if (is_cued) return run_on_cue(work);
  trials[set_up++].work = &work;
  if (set_up < trials.size()) return run_next_form();
  for (long repeat = 0; repeat < repeats; ++repeat) {
    for (Trial& trial : trials) {
      if (trials.size() > 1) (*trial.work)();  // another form has had the host's cache
      const auto start = std::chrono::steady_clock::now();
      nvtxRangePushA(("run " + std::to_string(repeat)).c_str());
      (*trial.work)();
      nvtxRangePop();
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      (trial.times += trial.times.empty() ? "" : ", ") += std::to_string(time.count());
    }
  }
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

HostArray::HostArray(std::size_t count, bool is_pinned)
    : span(allocate_host(count, is_pinned)), is_pinned_(is_pinned) {
  auto state = static_cast<unsigned>(count);
  for (float& value : *this) {
    state = state * 1664525U + 1013904223U;
    value = static_cast<float>(state >> 8U) * 0x1p-24F;
  }
}

HostArray::~HostArray() {
  if (is_pinned_) {
    cudaFreeHost(data());
  } else {
    delete[] data();
  }
}

double HostArray::sum() const { return std::accumulate(begin(), end(), 0.0); }

DeviceArray::DeviceArray(std::size_t count) : span(allocate_device(count)) {}

void Pipeline::run(std::span<float> inputs, const std::function<void(std::size_t)>& kernels,
                   std::span<float> outputs) const {
  const std::size_t size = buffer_.size();
  const auto input = [&](std::size_t i) { return part(inputs, i, size).data(); };
  const auto output = [&](std::size_t i) { return part(outputs, i, size).data(); };
  const printed::Loop loop{inputs.size() / size,
                           buffer_.data(),
                           buffer_.size_bytes(),
                           input,
                           kernels,
                           buffer_.data(),
                           buffer_.size_bytes(),
                           output,
                           [](std::size_t) {},
                           cudaStream_t{}};
  loop.pipeline(in_, out_);
}

void Chunks::mix(std::size_t count, const float* in, std::span<float> buffer, int rounds,
                 float* out) const {
  const auto kernels = [&](std::size_t first, std::size_t size) {
    launch_mix(buffer.subspan(first, size), buffer.subspan(first, size), rounds, nullptr);
  };
  printed::in_chunks(count, buffer.size(), in, buffer.data(), kernels, buffer.data(), out,
                     {up_, nullptr, down_, event_});
}

}  // namespace programs

int main(int argc, char** argv) {
  if (argc > 1) programs::repeats = std::strtol(argv[1], nullptr, 10);
  programs::is_cued = argc > 1 && std::string{argv[1]} == "cued";
  for (int form = 2; form < argc; ++form) programs::trials.push_back({argv[form]});
  if (programs::trials.empty()) programs::trials.push_back({"plain"});
  programs::run_next_form();
}
