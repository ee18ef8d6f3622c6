#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/files.hpp"
#include "formats/origin.hpp"
#include "model/outline.hpp"
#include "model/profile.hpp"
#include "strategies/strategy.hpp"

namespace overlap::formats {

constexpr std::string_view bench_format = "overlap-bench";

struct Measurement {
  std::vector<Seconds> samples;
  std::string fault;  // how its result was wrong, if it was

  [[nodiscard]] bool verified() const { return fault.empty(); }
  [[nodiscard]] plan::Spread spread() const { return plan::Spread::of(samples); }
};

struct CaseRecord : Measurement {
  Strategy strategy = Strategy::Explicit;
  std::size_t chunks = 1;
  model::Outline outline;
  std::vector<plan::Interval> trace;  // one for each step, if the case was traced
  std::vector<std::size_t> order;     // of independent jobs
  std::vector<Seconds> finishes;  // of those jobs, unless the bench was stopped before its traces
  std::vector<double> shares;     // of the GPUs that the work is split over
};

/// Another library's time for the same work.
struct BaselineRecord : Measurement {
  std::string name;
  bool host_to_host = false;  // or on data that is on the device
};

struct ProblemLabel {
  std::string kernel;
  std::string preset;  // or the size or the matrix file, when one was given
  std::string size;
  std::string group;  // of those that `validate` runs

  [[nodiscard]] std::string name() const { return kernel + "/" + preset; }
};

/// A problem that a sequence or a mix of jobs is made of. The bench also runs it by itself.
struct Part {
  std::string kernel;
  std::string size;
  std::size_t runs = 1;
};

struct ProblemRecord : ProblemLabel {
  Volume volume;
  Seconds kernel_time{};    // the whole kernel alone
  Seconds allocation{};     // and pinning
  model::HostFigures host;  // from probes that took turns with its cases
  std::vector<CaseRecord> cases;
  std::vector<BaselineRecord> baselines;
  std::vector<Part> parts;
  Bytes apart;  // that would cross the bus if each of its tasks were run by itself
};

struct SkippedProblem : ProblemLabel {
  Bytes needed;  // on the device, and again pinned; zero if memory was not the reason
  std::string reason;
};

struct BenchRecord {
  Origin origin;
  std::string host_context = "{}";  // Google Benchmark's description of the host, as JSON
  bool partial = false;             // the run was stopped early
  std::vector<ProblemRecord> problems;
  std::vector<SkippedProblem> skipped;

  /// A line for each wrong result.
  [[nodiscard]] std::vector<std::string> faults() const;
};

std::string case_name(const ProblemLabel& problem, const CaseRecord& measured);

std::string to_text(const BenchRecord& record);

/// The cases are nearly all of a file, and a caller that needs only kernel times can skip them.
enum class BenchDetail : std::uint8_t { Problems, Cases };

/// Throws `InputError`, naming the field at fault.
BenchRecord parse_bench(const Document& document, BenchDetail detail = BenchDetail::Cases);

}  // namespace overlap::formats
