#include "plan/host_arrays.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <new>
#include <utility>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"
#include "plan/parallel.hpp"

namespace overlap::plan {
namespace {

struct Cell {
  std::size_t row;
  std::size_t column;

  friend auto operator<=>(const Cell&, const Cell&) = default;
};

/// The first value for which `matches(row, column)` is false.
template <class Matches>
std::optional<Cell> first_mismatch(const Buffer& buffer, std::size_t value_size,
                                   const Matches& matches) {
  std::mutex mutex;
  std::optional<Cell> first;
  parallel_for_rows(buffer.rows, buffer.row_bytes / value_size,
                    [&](std::size_t row, Range columns) {
                      for (std::size_t column = columns.begin; column < columns.end; ++column) {
                        if (matches(row, column)) continue;
                        const std::scoped_lock lock{mutex};
                        if (!first || Cell{row, column} < *first) first = {row, column};
                        return;
                      }
                    });
  return first;
}

template <class T>
bool is_poison(const T& value) {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof(T)>>(value);
  return std::ranges::count(bytes, poison_byte) == sizeof(T);
}

template <class T>
std::optional<std::string> find_mismatch_in(const Problem& problem, BufferId id,
                                            const Arrays& actual, const Arrays& expected) {
  const Buffer& buffer = problem.buffers()[id];
  const double relative =
      std::is_floating_point_v<T> ? problem.match_rule(id).relative_tolerance : 0;
  const auto first = first_mismatch(buffer, sizeof(T), [&](std::size_t row, std::size_t column) {
    const T got = actual.row<T>(id, row)[column];
    const T wanted = expected.row<T>(id, row)[column];
    if (got == wanted) return true;
    // The GPU's NaNs and the CPU's differ in sign and payload.
    if (std::isnan(wanted)) return std::isnan(got) && (!is_poison(got) || is_poison(wanted));
    const auto reference = static_cast<double>(wanted);
    return std::isfinite(reference) &&
           std::abs(got - reference) <=
               problem.tolerance(id, column) + relative * std::abs(reference);
  });
  if (!first) return std::nullopt;
  const auto [row, column] = *first;
  return fmt::format("{} at row {}, column {} is {}, and the reference gives {}", buffer.name, row,
                     column, actual.row<T>(id, row)[column], expected.row<T>(id, row)[column]);
}

std::optional<std::string> find_mismatch_by_rule(const Problem& problem, BufferId id,
                                                 const Arrays& actual, const Arrays& expected) {
  const Buffer& buffer = problem.buffers()[id];
  const MatchRule rule = problem.match_rule(id);
  const auto first =
      first_mismatch(buffer, rule.value_size, [&](std::size_t row, std::size_t column) {
        const std::size_t offset = column * rule.value_size;
        return rule.accepts(actual.row<std::byte>(id, row) + offset,
                            expected.row<std::byte>(id, row) + offset);
      });
  if (!first) return std::nullopt;
  return fmt::format("{} at row {}, column {} fails its comparison with the reference", buffer.name,
                     first->row, first->column);
}

}  // namespace

HostArrays::HostArrays(std::span<const Buffer> described) : Arrays{described, {}} {
  for (const Buffer& buffer : buffers) {
    storage_.emplace_back(new (std::nothrow) std::byte[buffer.allocation().count()]);
    if (!storage_.back()) {
      throw OutOfMemory(fmt::format("cannot allocate {} bytes of host memory for {}",
                                    buffer.allocation().count(), buffer.name));
    }
    addresses.push_back(storage_.back().get());
  }
}

void poison(const Arrays& arrays, BufferId buffer) {
  parallel_for_rows(1, arrays.buffers[buffer].allocation().count(), [&](std::size_t, Range bytes) {
    std::memset(arrays.addresses[buffer] + bytes.begin, poison_byte, bytes.size());
  });
}

void copy_region(const Arrays& to, const Arrays& from, BufferId buffer, Region region) {
  parallel_for_rows(region.rows.size(), region.bytes.size(), [&](std::size_t index, Range part) {
    const std::size_t row = region.rows.begin + index;
    const std::size_t offset = region.bytes.begin + part.begin;
    std::memcpy(to.row<std::byte>(buffer, row) + offset, from.row<std::byte>(buffer, row) + offset,
                part.size());
  });
}

void compute_on_host(const Problem& problem, const Arrays& arrays) {
  std::size_t chunks = 64;
  for (BufferId id = 0; id < arrays.buffers.size(); ++id) {
    if (arrays.buffers[id].writes != Writes::Accumulated) continue;
    std::memset(arrays.addresses[id], 0, arrays.buffers[id].row_bytes);
    chunks = 1;  // or threads would add to it at once
  }
  if (problem.must_run_in_order()) chunks = 1;
  std::vector<std::vector<Piece>> by_task(problem.tasks());
  for (const Piece& piece : problem.split(chunks)) by_task[problem.task_of(piece)].push_back(piece);
  for (const std::vector<Piece>& pieces : by_task) {
    // Backwards, because where pieces differ the later ones are larger.
    parallel_for(pieces.size(),
                 [&](std::size_t i) { problem.reference(pieces[pieces.size() - 1 - i], arrays); });
  }
}

HostArrays solve_on_host(const Problem& problem) {
  HostArrays arrays{problem.buffers()};
  problem.fill(arrays);
  compute_on_host(problem, arrays);
  return arrays;
}

std::optional<std::string> find_mismatch(const Problem& problem, const Arrays& actual,
                                         const Arrays& expected) {
  for (BufferId id = 0; id < problem.buffers().size(); ++id) {
    const Buffer& buffer = problem.buffers()[id];
    if (!buffer.is_output()) continue;
    const auto compare = problem.match_rule(id).accepts      ? find_mismatch_by_rule
                         : buffer.element == Element::Double ? find_mismatch_in<double>
                         : buffer.element == Element::Float  ? find_mismatch_in<float>
                         : buffer.row_bytes % 4 == 0         ? find_mismatch_in<std::uint32_t>
                                                             : find_mismatch_in<std::uint8_t>;
    if (auto mismatch = compare(problem, id, actual, expected)) return mismatch;
  }
  return std::nullopt;
}

}  // namespace overlap::plan
