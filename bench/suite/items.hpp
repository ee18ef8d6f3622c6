#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "bench/options.hpp"
#include "kernels/sequences/sequences.hpp"

namespace overlap::harness {

// The suite's problems, as items for a bench. Each throws `InputError` for a bad size or file.

BenchItem item_for(const kernels::SuiteKernel& kernel, std::string preset,
                   const kernels::Dimensions& size);

/// spmv on a Matrix Market file, which is read now.
BenchItem matrix_item(const std::filesystem::path& file);

/// The first workloads of a seed's sequence.
std::vector<BenchItem> random_items(std::uint64_t seed, std::size_t count);

/// Each appends its item, after those of its kernels that `items` lacks.
void add_sequence(std::vector<BenchItem>& items, const kernels::SuiteSequence& sequence,
                  const kernels::Dimensions& size);
void add_mix(std::vector<BenchItem>& items, const std::string& name,
             const std::vector<kernels::KernelRun>& jobs);

}  // namespace overlap::harness
