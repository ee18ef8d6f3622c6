#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "overlap/plan/errors.hpp"
#include "plan/composite.hpp"

namespace overlap::test {

/// Each output word depends on the inputs within `reach` of it, and in place on its old value too.
class Blend final : public Problem {
 public:
  using Word = std::uint32_t;

  Blend(std::size_t size, std::size_t inputs, std::size_t reach, bool in_place = false)
      : Problem(std::vector(inputs, Buffer::of<Word>("in", Direction::In, size))),
        size_(size),
        reach_(reach),
        out_(add(Buffer::of<Word>("out", in_place ? Direction::InOut : Direction::Out, size))) {}

  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override {
    std::vector<Piece> pieces;
    for (const Range range : split_evenly(size_, chunks)) pieces.push_back({{0, 1}, range});
    return pieces;
  }
  [[nodiscard]] Footprint footprint(const Launch& launch) const override {
    const Range own = launch.piece.columns;
    Footprint footprint{.writes = {{out_, elements<Word>(own)}}};
    for (BufferId id = 0; id < out_; ++id)
      footprint.reads.push_back({id, elements<Word>(around(own))});
    if (buffers()[out_].is_input()) footprint.reads.push_back(footprint.writes[0]);
    return footprint;
  }
  [[nodiscard]] bool can_pace() const override { return true; }
  void fill(const Arrays& arrays) const override {
    for (BufferId id = 0; id <= out_; ++id) {
      for (std::size_t i = 0; i < size_; ++i)
        arrays.row<Word>(id)[i] = static_cast<Word>(i * 7 + id);
    }
  }
  void reference(const Piece& piece, const Arrays& arrays) const override {
    for (std::size_t i = piece.columns.begin; i < piece.columns.end; ++i) {
      const Range near = around({i, i + 1});
      Word value = buffers()[out_].is_input() ? arrays.row<Word>(out_)[i] * 3 : 1;
      for (BufferId id = 0; id < out_; ++id) {
        const Word* in = arrays.row<Word>(id);
        value = value * 31 + in[near.begin] * 5 + in[i] * 11 + in[near.end - 1];
      }
      arrays.row<Word>(out_)[i] = value + static_cast<Word>(i);
    }
  }
  [[nodiscard]] double tolerance(BufferId /*buffer*/, std::size_t /*column*/) const override {
    return 0;
  }
  [[nodiscard]] Launcher launcher() const override { throw NoDevice::built_without_cuda(); }

 private:
  [[nodiscard]] Range around(Range own) const {
    return {own.begin - std::min(own.begin, reach_), std::min(size_, own.end + reach_)};
  }

  std::size_t size_;
  std::size_t reach_;
  BufferId out_;
};

constexpr std::size_t sequence_words = 512;

/// Buffers of `sequence_words`, named a, b, c and so on.
inline std::vector<Buffer> lettered(const std::vector<Direction>& directions) {
  std::vector<Buffer> buffers;
  buffers.reserve(directions.size());
  for (const Direction direction : directions) {
    buffers.push_back(Buffer::of<Blend::Word>(
        std::string(1, static_cast<char>('a' + buffers.size())), direction, sequence_words));
  }
  return buffers;
}

/// A kernel on whole buffers, of which the last is its output.
inline plan::Composite::Task blend(const std::vector<BufferId>& ids, std::size_t reach = 0) {
  plan::Composite::Task task{"blend",
                             std::make_shared<Blend>(sequence_words, ids.size() - 1, reach)};
  for (const BufferId id : ids) task.bindings.push_back({id});
  return task;
}

/// Kernels and host tasks on random parts of six buffers, with any reach, and some in place.
inline plan::Composite random_sequence(std::mt19937_64& random) {
  using enum Direction;
  std::vector<plan::Composite::Task> tasks{blend({0, 2, 4}), blend({1, 3, 5}, 3)};
  for (std::size_t count = random() % 9; count > 0; --count) {
    std::vector<BufferId> ids{0, 1, 2, 3, 4, 5};
    std::ranges::shuffle(ids, random);
    ids.resize(1 + random() % 3);
    const std::size_t size = random() % 2 == 0 ? sequence_words : 1 + random() % sequence_words;
    const std::size_t reach = std::vector<std::size_t>{0, 0, 9, size}[random() % 4];
    plan::Composite::Task task{
        "blend",
        std::make_shared<Blend>(size, ids.size() - 1, reach, random() % 3 == 0),
        {},
        random() % 5 == 0};
    for (const BufferId id : ids) {
      task.bindings.push_back({id, random() % (sequence_words - size + 1) * sizeof(Blend::Word)});
    }
    tasks.push_back(std::move(task));
  }
  return {lettered({In, In, InOut, InOut, Intermediate, Out}), std::move(tasks)};
}

}  // namespace overlap::test
