#include "cli/destination.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "cli/gpu.hpp"
#include "formats/files.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap::cli {
namespace {

namespace fs = std::filesystem;

void make_folders_above(const fs::path& name) {
  if (!name.has_parent_path()) return;
  std::error_code error;
  fs::create_directories(name.parent_path(), error);
  if (error) {
    throw InputError(
        fmt::format("cannot make {}: {}", name.parent_path().string(), error.message()));
  }
}

}  // namespace

void Destination::declare(Options& options, const std::string& form, const std::string& help) {
  options.value("-o,--output", form, help + ". It may hold {host}, {gpu} and {rank}",
                [this](const std::string& text) {
                  given_.emplace(text);
                  typed_ = text;
                });
}

formats::NamePattern Destination::pattern() const {
  if (given_) return *given_;
  const bool several = several_gpus_ || !rank_.alone();
  return formats::NamePattern{several ? formats::with_suffix(usual_, "{host}-{gpu}").string()
                                      : usual_};
}

std::string Destination::advice() const {
  const formats::NamePattern name = pattern();
  const char* missing = name.has(formats::Placeholder::Host)  ? "{gpu}"
                        : name.has(formats::Placeholder::Gpu) ? "{host}"
                                                              : "{host}-{gpu}";
  return "-o " + shell_quoted(formats::with_suffix(typed_, missing));
}

void Destination::check_file() const {
  check_ranks();
  if (given_ ? !given_->is_literal() : !rank_.alone()) return;
  formats::require_no_input(pattern().fill({}, 0), inputs_);
  formats::require_writable(pattern().fill({}, 0), kind_);
}

void Destination::check_ranks() const {
  // A literal name may come from a script that gives each rank another, so it is left to the claim.
  if (!given_ || given_->is_literal() || given_->has(formats::Placeholder::Rank)) return;
  const bool tells_nodes_apart =
      given_->has(formats::Placeholder::Host) || rank_.count_on_node == rank_.count;
  const bool tells_gpus_apart = given_->has(formats::Placeholder::Gpu) || rank_.count_on_node == 1;
  if (!tells_nodes_apart || !tells_gpus_apart) {
    throw InputError(fmt::format("several ranks would write {}; use {}", typed_, advice()));
  }
}

void Destination::expect_several_gpus() {
  several_gpus_ = true;
  if (given_ && !given_->has(formats::Placeholder::Gpu) &&
      (!formats::is_stream(typed_) || formats::is_standard_output(typed_))) {
    throw InputError(fmt::format("several GPUs would write {}; use {}", typed_, advice()));
  }
}

fs::path Destination::file(const machine::Machine& machine, Console& console) {
  fs::path name = pattern().fill(machine, rank_.index);
  if (!pattern().is_literal()) make_folders_above(name);
  name = apart_from_other_writers(name, machine, console);
  formats::require_no_input(name, inputs_);
  formats::require_writable(name, kind_);
  return name;
}

fs::path Destination::folder(const machine::Machine& machine, Console& console) {
  const fs::path name = pattern().fill(machine, rank_.index);
  if (name == "-") throw InputError("-o names a folder here, so it cannot be standard output");
  make_folders_above(name);
  return apart_from_other_writers(name, machine, console);
}

fs::path Destination::apart_from_other_writers(const fs::path& name,
                                               const machine::Machine& machine, Console& console) {
  if (formats::is_stream(name)) return name;
  const bool by_gpu = pattern().has(formats::Placeholder::Gpu);
  const bool by_rank = pattern().has(formats::Placeholder::Rank);
  const std::size_t visible = machine.gpu.empty() ? 0 : count_gpus();
  const bool surplus =
      by_gpu && !by_rank && rank_.oversubscribed(visible) && rank_.index_on_node >= visible;
  using enum formats::NameLock::Result;
  // Even a process that seems alone takes the lock, since it may have a launcher that we do not
  // know.
  const formats::NameLock::Result claim = surplus ? Taken : locks_.emplace_back(name).result();
  if (claim == Taken) {
    fs::path own = formats::with_suffix(name, fmt::format("rank{}", rank_.index));
    if (rank_.alone() || locks_.emplace_back(own).result() == Taken) {
      own = formats::with_suffix(
          name, formats::NamePattern{fmt::format("{{host}}-{}", getpid())}.fill(machine, 0));
    }
    console.warn(fmt::format(
        "another {} {} {}, so this one writes {}", rank_.alone() ? "process" : "rank",
        by_gpu ? "is disturbing this GPU, and writes" : "writes", name.string(), own.string()));
    return own;
  }
  if (rank_.alone() || by_rank) return name;
  // A lock cannot stop a rank that starts after this one has ended.
  if (pattern().is_literal() && rank_.index == 0) {
    console.warn(fmt::format("if all ranks were given {}, one may overwrite another; use {}",
                             typed_, advice()));
  } else if (claim == NoLocks && rank_.count_on_node > 1) {
    console.warn(fmt::format(
        "{} cannot be locked, so ranks that share a GPU would overwrite it; add {{rank}} to -o",
        name.string()));
  }
  return name;
}

}  // namespace overlap::cli
