#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <string>

#include "overlap/cli/command.hpp"
#include "overlap/cluster/claim.hpp"
#include "overlap/cluster/name_pattern.hpp"
#include "overlap/cluster/rank.hpp"

namespace overlap::cli {

/// Where `-o` sends the results, so that no two GPUs or ranks write under one name.
class Destination {
 public:
  /// `usual` is the default name, which gains the host and the GPU where there are several.
  explicit Destination(std::string usual = {}) : usual_(std::move(usual)) {}

  void declare(Options& options, const std::string& form, const std::string& help);
  [[nodiscard]] bool given() const { return given_.has_value(); }

  /// These throw `InputError` for what is known to be wrong before a GPU is opened.
  void check_file() const;
  void check_ranks() const;
  /// From now on, each GPU needs a name of its own. Throws `InputError` if `-o` gives none.
  void expect_several_gpus();

  /// The name for this machine, held against other ranks while this object lives. Call these
  /// before measuring. `file` throws `InputError` if it cannot be written.
  std::filesystem::path file(const Machine& machine, Console& console);
  std::filesystem::path folder(const Machine& machine, Console& console);

 private:
  [[nodiscard]] NamePattern pattern() const;
  [[nodiscard]] std::string advice() const;
  std::filesystem::path apart_from_other_ranks(const std::filesystem::path& name,
                                               const Machine& machine, Console& console);

  std::string usual_;
  std::optional<NamePattern> given_;
  std::string typed_;
  bool several_gpus_ = false;
  Rank rank_ = Rank::of_this_process();
  std::deque<Claim> claims_;
};

}  // namespace overlap::cli
