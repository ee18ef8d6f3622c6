#pragma once

#include <filesystem>

#include "traces/advice/together.hpp"

namespace overlap::plots {

/// A trace file's answer, with all that drawing it needs.
struct AdvisedFile {
  /// Throws `InputError`, naming the file. It adds its program to `tenants`, if that is not null.
  AdvisedFile(std::string path, const traces::AdviceQuestion& question,
              std::vector<traces::Tenant>* tenants = nullptr);

  /// For a name that ends in .json or .json.gz, the timelines for Perfetto. Otherwise the page.
  [[nodiscard]] std::string drawn_for(const std::filesystem::path& name) const;

  std::string source;
  traces::TraceAnswer answer;
  std::vector<std::string> texts;
};

}  // namespace overlap::plots
