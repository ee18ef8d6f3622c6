// How a job's body is called: its chunks, and what it keeps for each stream.

#include <algorithm>
#include <array>
#include <limits>
#include <map>

#include "overlap/library/job.hpp"
#include "runtime/device.hpp"
#include "runtime/resources.hpp"

namespace overlap {

unsigned Chunk::strided_grid(std::size_t items_per_block) const {
  return static_cast<unsigned>(std::min(ceil_div(size(), items_per_block), most_blocks_));
}

std::byte* Chunk::yield_of(BufferId id) const {
  if (id >= job_->arrays_.size() || job_->arrays_[id].group == 0)
    throw InputError("a handle is of another job");
  return arrays_->addresses[id] + job_->access(id, {{0, 1}, {begin, end}}).region.bytes.begin;
}

// A piece's columns are the job's items. Its rows are the other axis that tiles are cut along.
Chunk Job::chunk_of(const Piece& piece) const {
  Chunk chunk;
  chunk.job_ = this;
  chunk.begin = piece.columns.begin;
  chunk.end = piece.columns.end;
  if (!extent_) return chunk;
  const bool is_3d = extent_->depth > 1;
  chunk.planes = is_3d ? piece.columns : Range{0, 1};
  chunk.rows = is_3d ? piece.rows : piece.columns;
  chunk.columns = is_3d ? Range{0, extent_->width} : piece.rows;
  return chunk;
}

void Job::reference(const Piece& piece, const Arrays& on) const {
  if (!compute_) throw InputError("the job has no on_cpu() to verify its results with");
  Chunk chunk = chunk_of(piece);
  chunk.arrays_ = &on;
  compute_(chunk);
}

class Job::Launches {
 public:
  explicit Launches(const Job& job)
      : job_(job), throttle_(job.throttled_ ? Throttle::of_current_device() : Throttle{}) {}

  void enqueue(const Launch& launch, const Arrays& on, StreamHandle stream) {
    Chunk chunk = job_.chunk_of(launch.piece);
    chunk.stream = stream;
    chunk.arrays_ = &on;
    if (job_.throttled_) chunk.throttle = throttle_.at(launch);
    bool narrow = false;
    for (BufferId id = 0; id < job_.arrays_.size(); ++id) {
      if (job_.arrays_[id].group > 0)
        OVERLAP_CUDA(cudaMemsetAsync(chunk.yield_of(id), 0, sizeof(unsigned long long), stream));
      narrow |= launch.mapped[id] && job_.buffers()[id].is_input();
    }
    chunk.most_blocks_ = narrow ? 2 * multiprocessors_ : std::numeric_limits<int>::max();
    if (job_.scratch_ || job_.has_stream_state()) equip(chunk, launch.piece);
    job_.launch_(chunk);
  }

 private:
  using States = std::vector<std::shared_ptr<void>>;
  struct OfStream {
    runtime::DeviceMemory scratch;
    Bytes scratch_size;
    std::map<std::array<std::size_t, 2>, States> states;  // by the size of the piece
  };

  void equip(Chunk& chunk, const Piece& piece) {
    OfStream& own = streams_[chunk.stream];
    if (const Bytes needed = job_.scratch_for(piece); needed > own.scratch_size) {
      if (own.scratch) OVERLAP_CUDA(cudaStreamSynchronize(chunk.stream));
      own.states.clear();  // they may point into it
      own = {};
      own = {runtime::allocate_device(needed), needed};
    }
    chunk.scratch = {own.scratch.get(), own.scratch_size.count()};
    States& states = own.states[{piece.rows.size(), piece.columns.size()}];
    for (chunk.states_ = states; states.size() < job_.set_ups_.size(); chunk.states_ = states)
      states.push_back(job_.set_ups_[states.size()](chunk));
  }

  const Job& job_;
  Throttle throttle_;
  std::size_t multiprocessors_ = runtime::multiprocessor_count();
  std::map<StreamHandle, OfStream> streams_;
};

Launcher Job::launcher() const {
  if (!launch_) throw InputError("the job has no on_gpu() to launch");
  return std::bind_front(&Launches::enqueue, std::make_shared<Launches>(*this));
}

}  // namespace overlap
