#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "overlap/plan/workload.hpp"
#include "runtime/resources.hpp"

namespace overlap::library {

/// A run delivers how many values the chunks yielded for each appended output. This cuts that
/// length down to the array's room, and tells of the values that were dropped. It serves runs that
/// follow each other.
class Overflows {
 public:
  /// The buffers are in the kinds of memory that they lie in, and must outlive it.
  explicit Overflows(std::span<const Buffer> buffers);

  /// After a run that has ended. Throws `InputError` if it dropped values.
  void require_none(const Arrays& arrays) const;
  /// After a run that ends on `stream`, which must be drained before this is destroyed. Once the
  /// stream has got there, the result is that error's message, or empty. It is null if nothing is
  /// appended to.
  [[nodiscard]] std::shared_ptr<const std::string> enqueue(const Arrays& arrays,
                                                           cudaStream_t stream) const;

 private:
  struct Output {
    const Buffer* buffer;
    BufferId length;
    runtime::PinnedMemory on_host;  // a copy of the length, if that is on the device
  };

  /// Those on the device. Returns whether there are any.
  bool copy_lengths(const Arrays& arrays, cudaMemcpyKind kind, cudaStream_t stream) const;
  /// Returns the message.
  [[nodiscard]] std::string cut(std::span<std::byte* const> addresses) const;

  std::vector<Output> outputs_;
};

}  // namespace overlap::library
