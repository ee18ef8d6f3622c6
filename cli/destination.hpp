#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "formats/name_lock.hpp"
#include "formats/name_pattern.hpp"
#include "machine/rank.hpp"

namespace overlap::cli {

/// Where `-o` sends the results, so that no two GPUs or processes write under one name.
class Destination {
 public:
  /// `usual` is the default name, which gains the host and the GPU where there are several.
  explicit Destination(formats::FileKind kind, std::string usual = {})
      : kind_(kind), usual_(std::move(usual)) {}

  void declare(Options& options, const std::string& form, const std::string& help);
  [[nodiscard]] bool given() const { return given_.has_value(); }
  /// For a command whose one file only one rank writes: `-o` as it was typed, or else `usual`.
  [[nodiscard]] std::filesystem::path as_typed(const std::string& usual) const {
    std::filesystem::path name = given() ? typed_ : usual;
    formats::require_no_input(name, inputs_);
    return name;
  }

  /// Names a file that the command reads, and so must not write.
  void add_input(const std::string& input) { inputs_.emplace_back(input); }

  /// These throw `InputError` for what is known to be wrong before a GPU is opened.
  void check_file() const;
  void check_ranks() const;
  /// From now on, each GPU needs a name of its own. Throws `InputError` if `-o` gives none.
  void expect_several_gpus();

  /// The name for this machine, held against other processes while this object lives. Call these
  /// before measuring. `file` throws `InputError` if it cannot be written.
  std::filesystem::path file(const machine::Machine& machine, Console& console);
  std::filesystem::path folder(const machine::Machine& machine, Console& console);

 private:
  [[nodiscard]] formats::NamePattern pattern() const;
  [[nodiscard]] std::string advice() const;
  std::filesystem::path apart_from_other_writers(const std::filesystem::path& name,
                                                 const machine::Machine& machine, Console& console);

  formats::FileKind kind_;
  std::string usual_;
  std::vector<std::filesystem::path> inputs_;
  std::optional<formats::NamePattern> given_;
  std::string typed_;
  bool several_gpus_ = false;
  machine::Rank rank_ = machine::Rank::of_this_process();
  std::deque<formats::NameLock> locks_;
};

}  // namespace overlap::cli
