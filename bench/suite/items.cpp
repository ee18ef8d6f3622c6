#include "bench/suite/items.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kernels/spmv/matrix/matrix_market.hpp"
#include "kernels/spmv/spmv.hpp"
#include "kernels/synthetic/synthetic.hpp"

namespace overlap::harness {
namespace {

/// The preset's name if the size is one, and else the size.
std::string preset_of(const kernels::SuiteKernel& kernel, const kernels::Dimensions& size) {
  for (const kernels::Preset preset : kernels::preset_names.values()) {
    if (kernel.size_of(preset) == size) return std::string{kernels::preset_names[preset]};
  }
  return kernels::to_string(size);
}

std::vector<formats::Part> add_parts(std::vector<BenchItem>& items,
                                     const std::vector<kernels::KernelRun>& parts) {
  std::vector<formats::Part> named;
  for (const auto& [kernel, size, runs] : parts) {
    const formats::Part& part = named.emplace_back(
        formats::Part{std::string{kernel->name}, kernels::to_string(size), runs});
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

BenchItem item_for(const kernels::SuiteKernel& kernel, std::string preset,
                   const kernels::Dimensions& size) {
  return {{std::string{kernel.name}, std::move(preset), kernels::to_string(size)},
          [&kernel, size](const DeviceShape& device) { return kernel.make(size, device); }};
}

BenchItem matrix_item(const std::filesystem::path& file) {
  const kernels::spmv::Source source =
      kernels::spmv::from_matrix(kernels::read_matrix_market(file));
  return {{"spmv", file.filename().string(),
           fmt::format("{}x{}, {} entries", source.rows(), source.columns, source.offsets.back())},
          [source](const DeviceShape& device) {
            return std::make_unique<kernels::Spmv>(source, device);
          }};
}

std::vector<BenchItem> random_items(std::uint64_t seed, std::size_t count) {
  std::vector<BenchItem> items;
  for (std::size_t position = 0; position < count; ++position) {
    const kernels::Synthetic::Recipe recipe = kernels::draw_recipe(seed, position);
    items.push_back(
        {{"random", fmt::format("{}.{}", seed, position), recipe.describe(), "synthetic"},
         [recipe](const DeviceShape& device) {
           return std::make_unique<kernels::Synthetic>(recipe, device);
         }});
  }
  return items;
}

void add_sequence(std::vector<BenchItem>& items, const kernels::SuiteSequence& sequence,
                  const kernels::Dimensions& size) {
  sequence.make(size, {});  // which checks the size
  std::vector<formats::Part> parts = add_parts(items, sequence.kernel_runs(size));
  const std::string preset = preset_of(kernels::find_kernel(sequence.sized_as), size);
  items.push_back({{std::string{sequence.name}, preset, kernels::to_string(size)},
                   [&sequence, size](const DeviceShape& device) {
                     return std::make_unique<plan::Composite>(sequence.make(size, device));
                   },
                   std::move(parts)});
}

void add_mix(std::vector<BenchItem>& items, const std::string& name,
             const std::vector<kernels::KernelRun>& jobs) {
  std::vector<formats::Part> parts = add_parts(items, jobs);
  items.push_back({{name, "jobs", fmt::format("{} jobs", jobs.size())},
                   [jobs](const DeviceShape& device) {
                     return std::make_unique<plan::Composite>(kernels::mix_of(jobs, device));
                   },
                   std::move(parts),
                   true});
}

}  // namespace overlap::harness
