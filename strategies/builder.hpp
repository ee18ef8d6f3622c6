#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "plan/plan.hpp"

namespace overlap::strategies {

/// Appends operations, and leaves out the waits that stream order already implies.
class Builder {
 public:
  /// Its waits may be all that it must follow, in any order and with repeats.
  plan::OperationId add(plan::Operation operation) {
    for (const plan::OperationId id : latest(std::exchange(operation.waits, {}))) {
      const std::size_t other = operations_[id].stream;
      plan::OperationId& covered = covered_[{operation.stream, other}];
      if (other == operation.stream || id < covered) continue;
      operation.waits.push_back(id);
      covered = id + 1;
    }
    operations_.push_back(std::move(operation));
    return operations_.size() - 1;
  }

  /// The last of them on each stream.
  [[nodiscard]] std::vector<plan::OperationId> latest(std::vector<plan::OperationId> ids) const {
    const auto stream_of = [&](plan::OperationId id) { return operations_[id].stream; };
    std::ranges::sort(ids, {}, [&](plan::OperationId id) { return std::pair{stream_of(id), ~id}; });
    ids.erase(std::ranges::unique(ids, {}, stream_of).begin(), ids.end());
    return ids;
  }
  std::vector<plan::Operation> finish() && { return std::move(operations_); }

 private:
  std::vector<plan::Operation> operations_;
  /// For a stream and another, the first operation of the other that it has not waited for.
  std::map<std::pair<std::size_t, std::size_t>, plan::OperationId> covered_;
};

}  // namespace overlap::strategies
