#pragma once

#include <map>
#include <optional>
#include <vector>

#include "plan/plan.hpp"
#include "plan/region_map.hpp"
#include "strategies/builder.hpp"

namespace overlap::strategies {

/// A buffer on one side of the bus: which parts are up to date, and what a new access must follow.
class Replica {
 public:
  using Waits = std::vector<plan::OperationId>;

  Replica() = default;
  /// In a place of an arena, which `fence` used before it.
  Replica(std::ptrdiff_t shift, Waits fence) : shift_(shift), fence_(std::move(fence)) {}

  [[nodiscard]] std::ptrdiff_t shift() const { return shift_; }
  [[nodiscard]] std::vector<Region> missing(Region region) const { return valid_.gaps(region); }
  [[nodiscard]] std::vector<Region> held(Region region) const { return valid_.filled(region); }
  void validate(Region region) { valid_.assign(region, true); }
  void invalidate(Region region) { valid_.erase(region); }

  void before_reading(Region region, Waits& waits) const { collect(writers_, region, waits); }
  /// The same, but only the last on each stream. It keeps the answer, since each of n chunks may
  /// read all that n others wrote.
  void before_reading(Region region, const Builder& builder, Waits& waits) {
    constexpr std::size_t few = 8;
    if (region != asked_) {
      const std::size_t before = waits.size();
      collect(writers_, region, waits);
      if (waits.size() - before <= few) return;
      asked_ = region;
      answer_ = builder.latest({waits.begin() + static_cast<std::ptrdiff_t>(before), waits.end()});
      waits.resize(before);
    }
    waits.insert(waits.end(), answer_.begin(), answer_.end());
  }
  void before_writing(Region region, Waits& waits) const {
    collect(writers_, region, waits);
    for (const auto& [stream, readers] : readers_) collect(readers, region, waits);
    waits.insert(waits.end(), fence_.begin(), fence_.end());
  }
  void read(Region region, plan::OperationId by, std::size_t stream) {
    readers_[stream].assign(region, by);
  }
  void written(Region region, plan::OperationId by) {
    writers_.assign(region, by);
    asked_.reset();
    validate(region);
  }

 private:
  static void collect(const plan::RegionMap<plan::OperationId>& marks, Region region,
                      Waits& waits) {
    marks.visit(region, [&](Region, std::optional<plan::OperationId> mark) {
      if (mark) waits.push_back(*mark);
    });
  }

  std::ptrdiff_t shift_ = 0;
  Waits fence_;
  plan::RegionMap<bool> valid_;
  plan::RegionMap<plan::OperationId> writers_;
  std::optional<Region> asked_;
  Waits answer_;
  std::map<std::size_t, plan::RegionMap<plan::OperationId>> readers_;  // the last on each stream
};

}  // namespace overlap::strategies
