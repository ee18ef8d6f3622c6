#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "overlap/plan/buffer.hpp"
#include "remote/channel.hpp"

namespace overlap::remote {

/// Rows of `width` bytes in this process's memory.
struct Block {
  std::byte* start = nullptr;
  std::size_t width = 0;
  std::size_t rows = 1;
  std::size_t pitch = 0;

  static Block of(const Arrays& arrays, BufferId id, Region region);
};

/// Whole pages, untouched, for blocks to arrive in. Shared-memory and RDMA transports can reach
/// them, which is not certain of what `cudaHostAlloc` gives.
class Pages {
 public:
  explicit Pages(std::size_t size);

  [[nodiscard]] std::span<std::byte> bytes() const { return {memory_.get(), size_}; }

 private:
  std::shared_ptr<std::byte> memory_;
  std::size_t size_;
};

/// Sends some blocks to one rank and receives others from it, each list in order, a little at each
/// call. The other rank has the same lists, swapped. It must be polled until it is done.
class Exchange {
 public:
  /// Nothing is sent until it is released.
  Exchange(const Channel& channel, int peer, std::span<const Block> outgoing,
           std::span<const Block> incoming);

  /// Lets the next block go, or the rest.
  void release_next() { ++released_; }
  void release_all() { released_ = sends_.ends.size(); }
  /// Sends empty messages for what has not gone, so that the other rank waits for nothing.
  void give_up();

  /// Returns whether all is done.
  bool poll();
  void finish();
  [[nodiscard]] bool has_received(std::size_t block) const {
    return receives_.finished >= receives_.ends[block];
  }

 private:
  /// The blocks of one direction, cut into messages.
  struct Messages {
    explicit Messages(std::span<const Block> blocks);
    void retire();
    template <class Call>
    void post_next(const Call& call);
    [[nodiscard]] std::size_t posted() const { return finished + in_flight.size(); }

    std::vector<Block> all;
    std::vector<std::size_t> ends;  // of each block's
    std::size_t finished = 0;
    std::deque<MPI_Request> in_flight;
  };

  MPI_Comm communicator_;
  int peer_;
  Messages sends_;
  Messages receives_;
  std::size_t released_ = 0;
};

}  // namespace overlap::remote
