#include "plan/host_arrays.hpp"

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

template <class T>
std::optional<std::string> find_mismatch_in(const Problem& problem, BufferId id,
                                            const Arrays& actual, const Arrays& expected) {
  const Buffer& buffer = problem.buffers()[id];
  std::mutex mutex;
  std::optional<std::pair<std::size_t, std::size_t>> first;
  parallel_for_rows(buffer.rows, buffer.row_bytes / sizeof(T), [&](std::size_t row, Range columns) {
    const T* got = actual.row<T>(id, row);
    const T* wanted = expected.row<T>(id, row);
    for (std::size_t column = columns.begin; column < columns.end; ++column) {
      const double error = std::abs(static_cast<double>(got[column]) - wanted[column]);
      if (error == 0 || error <= problem.tolerance(id, column)) continue;
      const std::scoped_lock lock{mutex};
      if (!first || std::pair{row, column} < *first) first = {row, column};
      return;
    }
  });
  if (!first) return std::nullopt;
  const auto [row, column] = *first;
  return fmt::format("{} at row {}, column {} is {}, and the reference gives {}", buffer.name, row,
                     column, actual.row<T>(id, row)[column], expected.row<T>(id, row)[column]);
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

HostArrays solve_on_host(const Problem& problem) {
  HostArrays arrays{problem.buffers()};
  problem.fill(arrays);
  std::vector<std::vector<Piece>> by_task(problem.tasks());
  for (const Piece& piece : problem.split(64)) by_task[problem.task_of(piece)].push_back(piece);
  for (const std::vector<Piece>& pieces : by_task) {
    // Backwards, because where pieces differ the later ones are larger.
    parallel_for(pieces.size(),
                 [&](std::size_t i) { problem.reference(pieces[pieces.size() - 1 - i], arrays); });
  }
  return arrays;
}

std::optional<std::string> find_mismatch(const Problem& problem, const Arrays& actual,
                                         const Arrays& expected) {
  for (BufferId id = 0; id < problem.buffers().size(); ++id) {
    const Buffer& buffer = problem.buffers()[id];
    if (!buffer.is_output()) continue;
    const auto compare = buffer.element == Element::Double  ? find_mismatch_in<double>
                         : buffer.element == Element::Float ? find_mismatch_in<float>
                         : buffer.row_bytes % 4 == 0        ? find_mismatch_in<std::uint32_t>
                                                            : find_mismatch_in<std::uint8_t>;
    if (auto mismatch = compare(problem, id, actual, expected)) return mismatch;
  }
  return std::nullopt;
}

}  // namespace overlap::plan
