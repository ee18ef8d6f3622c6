#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "plan/plan.hpp"

namespace overlap::strategies {

/// Appends operations, and leaves out the waits that stream order already implies.
class Builder {
 public:
  /// Its waits may be all that it must follow, in any order and with repeats.
  plan::OperationId add(plan::Operation operation) {
    if (covered_.size() <= operation.stream) covered_.resize(operation.stream + 1);
    std::vector<plan::OperationId>& covered = covered_[operation.stream];
    covered.resize(covered_.size());
    operation.waits = latest(std::move(operation.waits));
    std::erase_if(operation.waits, [&](plan::OperationId id) {
      return streams_[id] == operation.stream || id < covered[streams_[id]];
    });
    for (const plan::OperationId id : operation.waits) covered[streams_[id]] = id + 1;
    streams_.push_back(operation.stream);
    operations_.push_back(std::move(operation));
    return operations_.size() - 1;
  }

  /// The last of them on each stream.
  [[nodiscard]] std::vector<plan::OperationId> latest(std::vector<plan::OperationId> ids) const {
    const auto stream_of = [&](plan::OperationId id) { return streams_[id]; };
    std::ranges::sort(ids, {}, [&](plan::OperationId id) { return std::pair{stream_of(id), ~id}; });
    ids.erase(std::ranges::unique(ids, {}, stream_of).begin(), ids.end());
    return ids;
  }
  std::vector<plan::Operation> finish() && { return std::move(operations_); }

 private:
  std::vector<plan::Operation> operations_;
  std::vector<std::size_t> streams_;  // of each, apart from the rest so that they stay in cache
  /// For a stream and another, the first operation of the other that it has not waited for.
  std::vector<std::vector<plan::OperationId>> covered_;
};

}  // namespace overlap::strategies
