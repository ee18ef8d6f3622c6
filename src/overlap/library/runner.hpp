#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "overlap/library/job.hpp"
#include "overlap/strategies/kinds.hpp"

namespace overlap {

/// The model chooses whatever is left unset.
struct RunOptions {
  std::optional<Strategy> strategy;
  std::optional<std::size_t> chunks;
  /// The device memory that it may take. By default, most of what is free.
  std::optional<Bytes> budget;
};

struct Choice {
  Strategy strategy = Strategy::Explicit;
  std::size_t chunks = 1;
  Bytes device_memory;
  /// Both are zero if the options left the model nothing to choose.
  Seconds predicted{};
  Seconds floor{};
};

/// Runs a problem on the current GPU, as often as asked. It chooses a plan at first use and keeps
/// it, with its device memory. The problem must outlive it. One thread may use it at a time.
class Runner {
 public:
  explicit Runner(const Job& job, RunOptions options = {}) : Runner(job, job.arrays(), options) {}
  /// Throws `InputError`, naming the buffer, if the problem's pieces overlap, leave part of an
  /// output uncovered, or go out of bounds.
  Runner(const Problem& problem, Arrays host, RunOptions options = {});
  Runner(Runner&&) noexcept;
  Runner& operator=(Runner&&) noexcept;
  ~Runner();

  /// Returns when the outputs are in host memory, with the time that it took. If it throws, nothing
  /// is left in flight.
  Seconds run();
  const Choice& choice();

 private:
  class Prepared;
  Prepared& prepared();

  const Problem* problem_;
  Arrays host_;
  RunOptions options_;
  std::unique_ptr<Prepared> prepared_;
};

struct SweptCase {
  Strategy strategy;
  std::size_t chunks;
  Seconds measured;
  Seconds predicted;
  std::string fault;  // how its result was wrong, if it was
};

/// Verifies and times every strategy and chunk count with the suite's harness, on copies of the
/// data. Returns the fastest first. If `file` is given, saves a bench file for `overlap compare`.
std::vector<SweptCase> bench(const Problem& problem, const std::string& name,
                             const std::filesystem::path& file = {});

/// Where the current GPU's profile is kept.
std::filesystem::path profile_path();

}  // namespace overlap
