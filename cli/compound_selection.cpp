#include "cli/compound_selection.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace overlap::cli {
namespace {

/// KERNEL, KERNEL:PRESET or KERNEL:SIZE.
kernels::KernelRun parse_job(const std::string& text) {
  const std::size_t colon = text.find(':');
  const kernels::SuiteKernel& kernel = kernels::find_kernel(text.substr(0, colon));
  const std::string size = colon == std::string::npos ? "reference" : text.substr(colon + 1);
  if (std::isdigit(static_cast<unsigned char>(size[0])) == 0) {
    return {&kernel, kernel.size_of(kernels::preset_names.parse(size))};
  }
  return {&kernel, kernels::parse_dimensions(size)};
}

}  // namespace

void CompoundSelection::declare(Options& options) {
  std::vector<std::string_view> names;
  for (const kernels::SuiteSequence& sequence : kernels::sequences())
    names.push_back(sequence.name);
  options.list("--sequence", fmt::format("Kernels that reuse data: {}", fmt::join(names, ", ")),
               sequences_, [](const std::string& name) { return &kernels::find_sequence(name); });
  options.each("--jobs", "A+B:SIZE",
               "Mixes of kernels that share the GPU, such as matmul+state:medium+spmv",
               [this](std::string text) {
                 // Commas part mixes, unless they are all that joins the jobs.
                 if (text.find('+') == std::string::npos) std::ranges::replace(text, ',', '+');
                 std::istringstream list{text};
                 for (std::string mix; std::getline(list, mix, ',');) add_mix(mix);
               });
}

void CompoundSelection::add_mix(std::string text) {
  std::ranges::replace(text, '+', ' ');
  std::istringstream list{text};
  Mix mix;
  for (std::string job; list >> job;) {
    mix.jobs.push_back(parse_job(job));
    (mix.name += mix.name.empty() ? "" : "+") += job;
  }
  if (mix.jobs.size() < 2) throw InputError("a mix has two jobs or more, joined as in matmul+spmv");
  kernels::mix_of(mix.jobs, {});  // which checks the sizes
  mixes_.push_back(std::move(mix));
}

void CompoundSelection::add_to(std::vector<harness::BenchItem>& items,
                               const std::vector<kernels::Preset>& presets,
                               const std::vector<kernels::Dimensions>& sizes) const {
  for (const kernels::SuiteSequence* sequence : sequences_) {
    const kernels::SuiteKernel& like = kernels::find_kernel(sequence->sized_as);
    std::vector<kernels::Dimensions> wanted = sizes;
    for (const kernels::Preset preset : presets) wanted.push_back(like.size_of(preset));
    if (wanted.empty()) wanted = {like.size_of(kernels::Preset::Reference)};
    for (const kernels::Dimensions& size : wanted) {
      harness::add_sequence(items, *sequence, size);
    }
  }
  for (const auto& [name, jobs] : mixes_) harness::add_mix(items, name, jobs);
}

}  // namespace overlap::cli
