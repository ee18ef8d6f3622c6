#include <chrono>
#include <cstring>

#include "formats/recordings.hpp"
#include "remote/engine.hpp"

namespace overlap::remote {
namespace {

Seconds run_on_host(const Problem& problem, const plan::Plan& plan,
                    std::span<std::byte* const> addresses, plan::Gate& gate) {
  const Arrays arrays{problem.buffers(), {addresses.begin(), addresses.end()}};
  Seconds computing{};
  for (plan::OperationId id = 0; id < plan.operations.size(); ++id) {
    do {
      gate.poll();
    } while (!gate.may_start(id));
    if (const auto* launch = std::get_if<Launch>(&plan.operations[id].action)) {
      const auto start = std::chrono::steady_clock::now();
      problem.reference(launch->piece, arrays);
      computing += std::chrono::steady_clock::now() - start;
    } else if (const auto& copy = std::get<plan::Copy>(plan.operations[id].action);
               copy.direction == plan::BusDirection::H2D &&
               arrays.buffers[copy.buffer].writes == Writes::Accumulated) {
      std::memset(addresses[copy.buffer], 0, arrays.buffers[copy.buffer].row_bytes);
    }
    gate.has_ended(id);
  }
  return computing;
}

class CpuEngine final : public Engine {
 public:
  formats::ProfileRecord profile() override {
    return formats::parse_profile(formats::recorded_profile("h100").value());
  }
  std::shared_ptr<void> pin(std::span<std::byte> /*memory*/) override { return {}; }
  std::shared_ptr<std::byte> upload(std::span<std::byte> memory) override {
    return {std::shared_ptr<void>{}, memory.data()};
  }
  Execution prepare(const Problem& problem, const Arrays& /*host*/, plan::Plan plan) override {
    return std::bind_front(run_on_host, std::cref(problem), std::move(plan));
  }
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine() { return std::make_unique<CpuEngine>(); }

}  // namespace overlap::remote
