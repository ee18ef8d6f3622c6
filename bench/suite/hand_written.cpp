// The two ways in which people move data without a library, for any problem.

#include <memory>

#include "bench/suite/baselines.hpp"

namespace overlap::harness {
namespace {

constexpr std::size_t hand_chunks = 16;
constexpr std::size_t hand_streams = 3;

class HandWritten {
 public:
  HandWritten(const Problem& problem, runtime::Context context)
      : context_(context),
        buffers_(context.memory.host.buffers.begin(), context.memory.host.buffers.end()),
        memory_(context.memory),
        whole_(problem.split(1).front()) {
    memory_.host.buffers = buffers_;
    for (Buffer& buffer : buffers_) {
      if (buffer.memory == Memory::Staged) buffer.memory = Memory::Pageable;
    }
    std::vector<Bytes> read(buffers_.size());
    for (const Piece& piece : problem.split(hand_chunks)) {
      chunks_.emplace_back(piece, problem.footprint({piece}));
      for (const Access& access : chunks_.back().second.reads)
        read[access.buffer] += access.region.size();
    }
    // More than halos overlap, so a programmer would send it once, before the loop.
    for (BufferId id = 0; id < buffers_.size(); ++id)
      sent_first_[id] = read[id].real() > 1.5 * buffers_[id].size().real();
  }

  void enqueue_plain() const {
    memory_.enqueue_whole(plan::BusDirection::H2D);
    context_.launcher({whole_}, memory_.device, nullptr);
    memory_.enqueue_whole(plan::BusDirection::D2H);
  }

  void enqueue_pipeline() const {
    if (sent_first_.any()) memory_.copy_whole(plan::BusDirection::H2D, sent_first_);
    for (std::size_t index = 0; index < chunks_.size(); ++index) {
      const auto& [piece, footprint] = chunks_[index];
      cudaStream_t stream = context_.streams[index % hand_streams];
      for (const auto& [id, region, traffic] : footprint.reads) {
        if (!sent_first_[id]) memory_.enqueue({plan::BusDirection::H2D, id, region}, stream);
      }
      context_.launcher({piece}, memory_.device, stream);
      for (const auto& [id, region, traffic] : footprint.writes)
        memory_.enqueue({plan::BusDirection::D2H, id, region}, stream);
    }
  }

 private:
  runtime::Context context_;
  std::vector<Buffer> buffers_;
  runtime::BufferAddresses memory_;
  Piece whole_;
  std::vector<std::pair<Piece, Footprint>> chunks_;
  BufferSet sent_first_;
};

}  // namespace

std::vector<Baseline> hand_written_baselines(const Problem& problem, runtime::Context context) {
  const auto code = std::make_shared<HandWritten>(problem, context);
  const auto timed = [code](auto enqueue) {
    return [=] {
      return runtime::time_on_host([&] { std::invoke(enqueue, *code); },
                                   [] { OVERLAP_CUDA(cudaDeviceSynchronize()); });
    };
  };
  return {{"plain cudaMemcpy", Baseline::Result::OnHost, timed(&HandWritten::enqueue_plain)},
          {"three streams", Baseline::Result::OnHost, timed(&HandWritten::enqueue_pipeline)}};
}

}  // namespace overlap::harness
