#include "cli/selection.hpp"

#include <memory>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "formats/quantity.hpp"

namespace overlap::cli {

void declare_strategies(Options& options, std::vector<Strategy>& strategies,
                        std::vector<std::size_t>& chunk_counts) {
  options.list("--strategy", strategy_names.listed(), strategies,
               [](const std::string& name) { return strategy_names.parse(name); });
  options.list(
      "--chunks", fmt::format("Chunk counts, up to {}", strategies::max_chunks), chunk_counts,
      [](const std::string& count) { return parse_count(count, 1, strategies::max_chunks); });
}

void declare_budget(Options& options, Bytes& budget) {
  options.quantity("--budget", "SIZE", "The memory that a plan may take on each GPU",
                   [&](const std::string& text) {
                     budget = formats::parse_bytes(text);
                     if (!budget) throw InputError("it must be more than zero");
                   });
}

void declare_shares(Options& options, std::vector<double>& shares) {
  options.each("--shares", "A,B",
               "Whole parts of the work for each GPU, such as 3,1 (default: the model's)",
               [&](std::string text) {
                 std::ranges::replace_if(text, [](char c) { return c == ',' || c == ':'; }, ' ');
                 std::istringstream list{text};
                 for (std::string part; list >> part;) {
                   shares.push_back(static_cast<double>(parse_count(part, 0, 1'000'000)));
                 }
               });
}

void declare_cases(Options& options, harness::BenchOptions& bench) {
  declare_strategies(options, bench.strategies, bench.chunk_counts);
  options.value("--streams", "N", "Streams for a chunked plan (default 8)",
                [&](const std::string& text) {
                  bench.streams = parse_count(text, 1, strategies::max_streams);
                });
  declare_budget(options, bench.budget);
  options.flag("--graph", "Replay each plan as a CUDA graph",
               [&] { bench.submission = plan::Submission::Graph; });
  options.flag("--unpaced", "Let hybrid's stores run at full speed, and starve its copies",
               [&] { bench.paced = false; });
  options.choice("--trace", "Which cases to trace (default: each strategy's best)", bench.tracing,
                 harness::tracing_names);
}

void ProblemSelection::declare(Options& options) {
  std::string names;
  for (const kernels::SuiteKernel& kernel : kernels::suite())
    (names += names.empty() ? "" : ", ") += kernel.name;
  options.list("--kernel", names, kernels_,
               [](const std::string& name) { return &kernels::find_kernel(name); });
  options.list("--preset", kernels::preset_names.listed(), presets_,
               [](const std::string& name) { return kernels::preset_names.parse(name); });
  options.each("--size", "AxBxC", "Sizes such as 1000x700x30, in place of the presets",
               [this](const std::string& text) {
                 std::istringstream list{text + ","};
                 for (std::string size; std::getline(list, size, ',');) {
                   sizes_.push_back(kernels::parse_dimensions(size));
                 }
               });
  options.each("--matrix", "FILE", "Matrix Market files for spmv, in place of the presets",
               [this](const std::string& file) { matrices_.push_back(file); });
  compounds_.declare(options);
}

std::vector<harness::BenchItem> ProblemSelection::items(Console& console) const {
  const bool only_compounds = !compounds_.empty() && kernels_.empty() && matrices_.empty();
  std::vector<harness::BenchItem> items =
      only_compounds ? std::vector<harness::BenchItem>{} : kernel_items(console);
  compounds_.add_to(items, presets_, sizes_);
  return items;
}

std::vector<harness::BenchItem> ProblemSelection::kernel_items(Console& console) const {
  const kernels::SuiteKernel* const spmv = &kernels::find_kernel("spmv");
  const bool named = !kernels_.empty();
  std::vector<const kernels::SuiteKernel*> kernels = kernels_;
  if (!named && !matrices_.empty() && sizes_.empty() && presets_.empty()) {
    kernels = {spmv};
  } else if (!named) {
    for (const kernels::SuiteKernel& kernel : kernels::suite()) kernels.push_back(&kernel);
  }
  if (!matrices_.empty() && std::ranges::find(kernels, spmv) == kernels.end()) {
    throw InputError("--matrix is for the spmv kernel, which --kernel leaves out");
  }

  std::vector<harness::BenchItem> items;
  for (const kernels::SuiteKernel* kernel : kernels) {
    const bool has_files = kernel == spmv && !matrices_.empty();
    for (const kernels::Preset preset : kernels::preset_names.values()) {
      const bool wanted = presets_.empty() ? sizes_.empty() && !has_files
                                           : std::ranges::find(presets_, preset) != presets_.end();
      if (wanted) {
        items.push_back(harness::item_for(*kernel, std::string{kernels::preset_names[preset]},
                                          kernel->size_of(preset)));
      }
    }
    for (const kernels::Dimensions& size : sizes_) {
      try {
        kernel->make(size, {});
        items.push_back(harness::item_for(*kernel, kernels::to_string(size), size));
      } catch (const InputError& error) {
        const std::string message = fmt::format("{}, {}", kernel->name, error.what());
        if (named) throw InputError(message);
        console.warn("leaving out " + message);
      }
    }
    if (!has_files) continue;
    for (const std::string& file : matrices_) items.push_back(harness::matrix_item(file));
  }
  if (items.empty()) throw InputError("no kernel takes that --size");
  return items;
}

int report_faults(const formats::BenchRecord& record, Console& console) {
  const std::vector<std::string> faults = record.faults();
  for (const std::string& fault : faults) console.note("wrong result in " + fault);
  return faults.empty() ? 0 : 1;
}

int conclude(const harness::BenchOutcome& outcome, Console& console) {
  const formats::BenchRecord& record = outcome.record;
  for (const std::string& warning : outcome.warnings) console.warn(warning);
  for (const formats::SkippedProblem& problem : record.skipped) {
    if (!problem.needed) {
      console.warn(fmt::format("{} did not run: {}", problem.name(), problem.reason));
      continue;
    }
    console.warn(
        fmt::format("{} did not run. It needs {} ({} bytes) on the device and as much "
                    "pinned: {}",
                    problem.name(), formats::format_bytes(problem.needed), problem.needed.count(),
                    problem.reason));
  }
  const int status = report_faults(record, console);
  if (record.partial) {
    console.note(fmt::format("{}; the {} finished problems are kept, marked as partial",
                             outcome.failure.empty() ? "interrupted" : outcome.failure,
                             record.problems.size()));
  }
  return record.partial || record.problems.empty() ? 1 : status;
}

}  // namespace overlap::cli
