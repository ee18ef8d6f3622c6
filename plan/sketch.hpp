#pragma once

#include <string>
#include <vector>

#include "overlap/plan/workload.hpp"

namespace overlap::plan {

/// A buffer of a kernel that is not written yet.
struct SketchedBuffer {
  std::string name;
  Bytes size;
  Direction direction = Direction::In;
  bool shared = false;  // every chunk needs all of it
  Bytes halo;           // read on each side of a chunk's own share
  double rereads = 1;   // bytes loaded for each byte held
  bool aligned = true;
  Memory memory = Memory::Pinned;

  [[nodiscard]] Buffer described() const {
    return {name, direction, Element::Word, 1, size.count(), memory};
  }
};

/// A workload known only by its buffers. Its work is one range, and cuts every buffer in
/// proportion.
class Sketch final : public Workload {
 public:
  /// Throws `InputError` if the buffers make no sense together.
  explicit Sketch(std::vector<SketchedBuffer> buffers);

  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override;
  [[nodiscard]] Footprint footprint(const Launch& launch) const override;
  [[nodiscard]] bool can_pace() const override { return true; }

 private:
  std::vector<SketchedBuffer> sketched_;
  std::size_t units_ = 1;
};

}  // namespace overlap::plan
