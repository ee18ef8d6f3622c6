#include "overlap/cli/compound_selection.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace overlap::cli {
namespace {

/// The preset's name if the size is one, and else the size.
std::string preset_of(const SuiteKernel& kernel, const Dimensions& size) {
  for (const Preset preset : preset_names.values()) {
    if (kernel.size_of(preset) == size) return std::string{preset_names[preset]};
  }
  return to_string(size);
}

/// KERNEL, KERNEL:PRESET or KERNEL:SIZE.
Ingredient parse_job(const std::string& text) {
  const std::size_t colon = text.find(':');
  const SuiteKernel& kernel = find_kernel(text.substr(0, colon));
  const std::string size = colon == std::string::npos ? "reference" : text.substr(colon + 1);
  if (std::isdigit(static_cast<unsigned char>(size[0])) == 0) {
    return {&kernel, kernel.size_of(preset_names.parse(size))};
  }
  return {&kernel, parse_dimensions(size)};
}

std::vector<Part> add_parts(std::vector<BenchItem>& items, const std::vector<Ingredient>& parts) {
  std::vector<Part> named;
  for (const auto& [kernel, size, runs] : parts) {
    const Part& part = named.emplace_back(Part{std::string{kernel->name}, to_string(size), runs});
    const auto is_it = [&](const BenchItem& item) {
      return item.label.kernel == part.kernel && item.label.size == part.size;
    };
    if (std::ranges::none_of(items, is_it)) {
      items.push_back(item_for(*kernel, preset_of(*kernel, size), size));
    }
  }
  return named;
}

}  // namespace

BenchItem item_for(const SuiteKernel& kernel, std::string preset, const Dimensions& size) {
  return {{std::string{kernel.name}, std::move(preset), to_string(size)},
          [&kernel, size](const DeviceShape& device) { return kernel.make(size, device); }};
}

void CompoundSelection::declare(Options& options) {
  std::vector<std::string_view> names;
  for (const SuiteSequence& sequence : sequences()) names.push_back(sequence.name);
  options.list("--sequence", fmt::format("Kernels that reuse data: {}", fmt::join(names, ", ")),
               sequences_, [](const std::string& name) { return &find_sequence(name); });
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
  mix_of(mix.jobs, {});  // which checks the sizes
  mixes_.push_back(std::move(mix));
}

void CompoundSelection::add_to(std::vector<BenchItem>& items, const std::vector<Preset>& presets,
                               const std::vector<Dimensions>& sizes) const {
  for (const SuiteSequence* sequence : sequences_) {
    const SuiteKernel& like = find_kernel(sequence->sized_as);
    std::vector<Dimensions> wanted = sizes;
    for (const Preset preset : presets) wanted.push_back(like.size_of(preset));
    if (wanted.empty()) wanted = {like.size_of(Preset::Reference)};
    for (const Dimensions& size : wanted) {
      sequence->make(size, {});
      std::vector<Part> parts = add_parts(items, sequence->ingredients(size));
      items.push_back({{std::string{sequence->name}, preset_of(like, size), to_string(size)},
                       [sequence, size](const DeviceShape& device) {
                         return std::make_unique<Composite>(sequence->make(size, device));
                       },
                       std::move(parts)});
    }
  }
  for (const auto& [name, jobs] : mixes_) {
    std::vector<Part> parts = add_parts(items, jobs);
    items.push_back({{name, "jobs", fmt::format("{} jobs", jobs.size())},
                     [jobs](const DeviceShape& device) {
                       return std::make_unique<Composite>(mix_of(jobs, device));
                     },
                     std::move(parts),
                     true});
  }
}

}  // namespace overlap::cli
