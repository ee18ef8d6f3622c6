#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include <overlap/runtime/check.hpp>

#include "judge.hpp"

// What sets an example beside hand-written code. None of it is needed to use the library.

struct Way {
  const char* name;
  std::function<void()> run;
  bool has_result = true;
};

/// Verifies each way, between `spoil` and `is_right`. Then they take turns, and it prints their
/// median times.
inline void race(const char* title, const std::vector<Way>& ways,
                 const std::function<void()>& spoil, const std::function<bool()>& is_right) {
  for (const Way& way : ways) {
    for (int run = 0; run < 2; ++run) {
      spoil();
      way.run();
      if (way.has_result && !is_right())
        throw std::runtime_error(std::string{title} + " is wrong " + way.name);
    }
  }
  constexpr std::size_t rounds = 21;
  std::vector<std::vector<overlap::Seconds>> times(ways.size());
  for (std::size_t turn = 0; turn < rounds * ways.size(); ++turn) {
    const auto start = std::chrono::steady_clock::now();
    ways[turn % ways.size()].run();
    times[turn % ways.size()].emplace_back(std::chrono::steady_clock::now() - start);
  }
  for (std::size_t way = 0; way < ways.size(); ++way) {
    std::ranges::sort(times[way]);
    std::printf("%s, %s: %.3f ms\n", title, ways[way].name, milliseconds(times[way][rounds / 2]));
  }
}

/// Takes a runner through its first runs, in which plans may take turns.
inline void settle(overlap::Runner& runner) {
  while (runner.choice().basis == overlap::Basis::Measuring) runner.run();
}

inline void show_choice(const char* title, const overlap::Choice& choice) {
  std::printf("%s: the plan is %s in %.0f MB, predicted to take %.3f ms, with a floor of %.3f\n",
              title, plan_name(choice.strategy, choice.chunks).c_str(),
              choice.device_memory.real() / 1e6, milliseconds(choice.predicted),
              milliseconds(choice.floor));
}

/// The same on every call.
template <class Values>
void fill_randomly(Values& values, std::uint32_t below) {
  std::uint64_t state = 1;
  for (auto& value : values) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    value = static_cast<typename Values::value_type>((state >> 32U) % below);
  }
}

template <class T>
std::shared_ptr<T[]> on_device(std::size_t count) {
  void* memory = nullptr;
  OVERLAP_CUDA(cudaMalloc(&memory, count * sizeof(T)));
  return {static_cast<T*>(memory), cudaFree};
}

template <class T>
void copy(T* to, const T* from, std::size_t count, cudaStream_t stream = nullptr) {
  OVERLAP_CUDA(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream));
}

inline unsigned blocks_for(std::size_t items, unsigned threads = 256) {
  return static_cast<unsigned>((items + threads - 1) / threads);
}

/// The pipeline that people write: `enqueue(part, stream)` for each part, on three streams in turn.
inline void on_three_streams(std::size_t parts,
                             const std::function<void(std::size_t, cudaStream_t)>& enqueue) {
  static const std::vector<cudaStream_t> streams = [] {
    std::vector<cudaStream_t> made(3);
    for (cudaStream_t& stream : made) OVERLAP_CUDA(cudaStreamCreate(&stream));
    return made;
  }();
  for (std::size_t part = 0; part < parts; ++part) enqueue(part, streams[part % streams.size()]);
  OVERLAP_CUDA(cudaGetLastError());
  OVERLAP_CUDA(cudaDeviceSynchronize());
}
