#include "overlap/cli/subject.hpp"

#include <fmt/format.h>

#include "overlap/analysis/history.hpp"
#include "overlap/analysis/task.hpp"
#include "overlap/cli/recordings.hpp"
#include "overlap/records/quantity.hpp"

namespace overlap::cli {
namespace {

constexpr const char* even_work = "a chunk's kernel time is its share of the whole";

}  // namespace

void SubjectOptions::declare(Options& options) {
  options.positionals("WORKLOAD", "A workload file; or give --in, --out and --kernel-time", files_);
  options.value("--workload", "FILE", "The same as WORKLOAD",
                [this](const std::string& file) { named_file_ = file; });
  options.quantity("--in", "SIZE", "Bytes that the kernel reads, such as 704MB",
                   [this](const std::string& text) { in_ = parse_bytes(text); });
  options.quantity("--out", "SIZE", "Bytes that it writes",
                   [this](const std::string& text) { out_ = parse_bytes(text); });
  options.quantity("--kernel-time", "TIME", "Its time on data that is on the GPU, such as 0.39ms",
                   [this](const std::string& text) { kernel_time_ = parse_time(text); });
  options.choice("--memory", "What --in and --out are on the host", memory_, memory_names);
  options.value("--kernel", "NAME", "Or one of the suite's kernels",
                [this](const std::string& name) { kernel_ = &find_kernel(name); });
  options.value("--size", "AxBxC", "At this size (default: the reference preset)",
                [this](const std::string& text) { size_ = parse_dimensions(text); });
  options.value("--bench", "FILE", "With its time scaled from this bench file or recording",
                [this](const std::string& source) { bench_ = source; });
}

Subject SubjectOptions::load(const std::optional<std::string>& default_bench) const {
  const std::size_t ways =
      (in_ || out_ ? 1 : 0) + files_.size() + (named_file_ ? 1 : 0) + (kernel_ != nullptr ? 1 : 0);
  if (ways != 1) {
    throw InputError(
        "describe the work in one way: by --in and --out, a workload file, or --kernel");
  }
  if (kernel_ == nullptr && (size_ || bench_))
    throw InputError("--size and --bench go with --kernel");
  if (in_ || out_) return from_sizes();
  if (memory_) throw InputError("--memory goes with --in and --out");
  if (kernel_ == nullptr) return from_file();
  if (!bench_ && !default_bench) throw InputError("--kernel needs --bench, to scale its time from");
  return from_suite(bench_ ? *bench_ : *default_bench);
}

Subject SubjectOptions::from_sizes() const {
  if (!kernel_time_) throw InputError("--kernel-time is missing; give one such as 0.39ms");
  const Memory memory = memory_.value_or(Memory::Pinned);
  const Volume volume{in_.value_or(Bytes{}), out_.value_or(Bytes{})};
  if (!volume.in && !volume.out) {
    throw InputError("--in and --out are both zero, so nothing crosses the bus");
  }
  return {std::make_unique<Sketch>(plain_buffers(volume, memory)),
          *kernel_time_,
          {fmt::format("each direction is one {} buffer that splits evenly and is touched once",
                       memory_names[memory]),
           even_work}};
}

Subject SubjectOptions::from_file() const {
  const std::filesystem::path path = named_file_ ? *named_file_ : files_.at(0);
  WorkloadRecord record = parse_workload(read_document(path, max_workload_size));
  if (kernel_time_ && record.workload->tasks() > 1) {
    throw InputError("--kernel-time is for one kernel, and this file has several");
  }
  for (GpuEntry& gpu : record.gpus) {
    const std::filesystem::path beside = path.parent_path() / gpu.profile;
    if (!recorded_profile(gpu.profile) || std::filesystem::is_regular_file(beside))
      gpu.profile = beside;
  }
  return {record.workload, kernel_time_ ? TaskTimes{*kernel_time_} : record.times,
          {even_work},     record.has_jobs,
          record.budget,   record.gpus};
}

Subject SubjectOptions::from_suite(const std::string& bench_source) const {
  const BenchRecord bench = parse_bench(bench_document(bench_source), BenchDetail::Problems);
  const Dimensions size = size_.value_or(kernel_->size_of(Preset::Reference));
  Subject subject{kernel_->make(size, bench.origin.machine.shape), {}, {even_work}};
  if (kernel_time_) {
    subject.times = *kernel_time_;
    return subject;
  }
  const KernelHistory history{*kernel_, bench};
  subject.times = history.time_at(size);
  subject.assumptions.push_back(history.basis_for(size));
  return subject;
}

}  // namespace overlap::cli
