#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "overlap/library/job.hpp"
#include "overlap/library/sequence.hpp"
#include "overlap/strategies/kinds.hpp"

namespace overlap {

/// The model chooses whatever is left unset.
struct RunOptions {
  std::optional<Strategy> strategy;
  std::optional<std::size_t> chunks;
  /// The memory that it may take on each device. By default, most of what is free.
  std::optional<Bytes> budget;
  /// The GPUs to split the work over, as CUDA numbers them. By default, the current one.
  std::vector<int> devices;
  std::vector<double> shares;  // of the work, one for each of those
};

struct Choice {
  Strategy strategy = Strategy::Explicit;
  std::size_t chunks = 1;
  Bytes device_memory;
  /// Both are zero if the options left the model nothing to choose.
  Seconds predicted{};
  Seconds floor{};

  std::vector<double> shares;      // of the work, for each device
  std::vector<std::size_t> order;  // of a batch's jobs
  /// For a sequence or a batch: the bytes that do not cross because its jobs run as one plan, and
  /// the predicted times at which each job finishes, and of running them one after another.
  Bytes saved;
  std::vector<Seconds> finishes;
  Seconds apart{};

  /// What may make the runs slower than they need be, such as a disturbed calibration.
  std::vector<std::string> warnings;
};

/// Runs a problem on the current GPU, as often as asked. It chooses a plan at first use and keeps
/// it, with its device memory, until the job's arrays change. A job or a problem must outlive it,
/// unless it is a temporary, which the runner takes over. One thread may use it at a time.
class Runner {
 public:
  explicit Runner(const Job& job, RunOptions options = {});
  explicit Runner(const Job&& job, RunOptions options = {});
  explicit Runner(const Sequence& sequence, RunOptions options = {});
  explicit Runner(const Batch& batch, RunOptions options = {});
  /// Throws `InputError`, naming the buffer, if the problem's pieces overlap, leave part of an
  /// output uncovered, or go out of bounds.
  Runner(const Problem& problem, Arrays host, RunOptions options = {});
  template <std::derived_from<Problem> Temporary>
    requires std::move_constructible<Temporary>
  Runner(Temporary&& problem, const Arrays& host, RunOptions options = {})
      : Runner(std::make_shared<Temporary>(std::forward<Temporary>(problem)), host.addresses,
               std::move(options)) {}
  Runner(Runner&&) noexcept;
  Runner& operator=(Runner&&) noexcept;
  ~Runner();

  /// Follows the caller's earlier CUDA work as `cudaMemcpy` would, and clears any error that it
  /// left for `cudaGetLastError`. Returns when the outputs are in host memory, with the time that
  /// it took. If it throws, nothing is left in flight.
  Seconds run();
  /// As `run`, but returns the time at which each job finished.
  std::vector<Seconds> run_traced();
  const Choice& choice();

 private:
  class Prepared;
  using Link = std::function<detail::Linked()>;

  Runner(Link link, RunOptions options);
  Runner(const std::shared_ptr<const Problem>& problem, const std::vector<std::byte*>& addresses,
         RunOptions options);
  void relink();
  Prepared& prepared();

  Link link_;
  detail::Linked work_;
  RunOptions options_;
  std::unique_ptr<Prepared> prepared_;
};

/// Runs a job's kernel on copies of its arrays, to test that the declarations are true. It needs no
/// `on_cpu`. Throws `InputError`, naming the array and saying what to declare, if a chunk reads or
/// writes outside what it declares, leaves part of an output unwritten, or ignores `chunk.stream`.
/// The copies are in pinned host memory, so they need not fit on the device.
void check(const Job& job);
/// Each job, on the data that the earlier ones leave for it.
void check(const Sequence& sequence);
void check(const Batch& batch);

struct SweptCase {
  Strategy strategy;
  std::size_t chunks;
  Seconds measured;
  Seconds predicted;
  std::string fault;               // how its result was wrong, if it was
  std::vector<std::size_t> order;  // of a batch's jobs
};

/// Verifies and times every strategy and chunk count with the suite's harness, on copies of the
/// data, once a job has passed `check`. Returns the fastest first. If `file` is given, saves a
/// bench file for `overlap compare`.
std::vector<SweptCase> bench(const Problem& problem, const std::string& name,
                             const std::filesystem::path& file = {});
/// The same, but only for the strategy and chunks that the options name, and with their budget and
/// devices.
std::vector<SweptCase> bench(const Problem& problem, const std::string& name,
                             const std::filesystem::path& file, const RunOptions& options);
std::vector<SweptCase> bench(const Sequence& sequence, const std::string& name,
                             const std::filesystem::path& file = {},
                             const RunOptions& options = {});
/// In each order. The file also has each job by itself.
std::vector<SweptCase> bench(const Batch& batch, const std::string& name,
                             const std::filesystem::path& file = {},
                             const RunOptions& options = {});

/// Where the current GPU's profile is kept.
std::filesystem::path profile_path();

namespace detail {
/// Calls `action` with the first of the options' GPUs current.
void on_device(const RunOptions& options, const std::function<void()>& action);
}  // namespace detail

}  // namespace overlap
