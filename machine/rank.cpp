#include "machine/rank.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

namespace overlap::machine {
namespace {

struct Variables {
  const char* index;
  const char* count;
  const char* index_on_node;
  const char* count_on_node;
};

/// The innermost first: any of them may have been started by a later one, or by Slurm.
constexpr std::array launchers{
    // torchrun.
    Variables{"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"},
    Variables{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
              "OMPI_COMM_WORLD_LOCAL_SIZE"},
    Variables{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
              "MV2_COMM_WORLD_LOCAL_SIZE"},
    Variables{"MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_SIZE", "MVP_COMM_WORLD_LOCAL_RANK",
              "MVP_COMM_WORLD_LOCAL_SIZE"},
    // Hydra, which starts MPICH and Intel MPI.
    Variables{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
};

using Number = std::optional<std::size_t>;

Number number(std::string_view text) {
  std::size_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && stop == text.data() + text.size() ? Number{value} : std::nullopt;
}

std::optional<Rank> rank_if_sound(Number index, Number count, Number index_on_node,
                                  Number count_on_node) {
  if (!index || !count || !index_on_node || *index >= *count || *index_on_node >= *count) return {};
  return Rank{*index, *count, *index_on_node,
              std::max(count_on_node.value_or(0), *index_on_node + 1)};
}

/// In Slurm's list, "2(x3),1" is two tasks on each of three nodes and one on the fourth.
Number tasks_on_node(const std::string& list, std::size_t node) {
  std::istringstream entries{list};
  for (std::string entry; std::getline(entries, entry, ',');) {
    const std::size_t repeat = entry.find("(x");
    const Number nodes = repeat == std::string::npos
                             ? 1
                             : number(entry.substr(repeat + 2, entry.size() - repeat - 3));
    if (!nodes) break;
    if (node < *nodes) return number(entry.substr(0, repeat));
    node -= *nodes;
  }
  return {};
}

std::optional<Rank> launched_rank(const Environment& environment, bool has_terminal) {
  const auto text = [&](const char* name) {
    const char* value = environment(name);
    return std::string{value != nullptr ? value : ""};
  };
  const auto read = [&](const char* name) { return number(text(name)); };

  for (const Variables& names : launchers) {
    if (const auto rank = rank_if_sound(read(names.index), read(names.count),
                                        read(names.index_on_node), read(names.count_on_node))) {
      return rank;
    }
  }

  // Cray's PALS need not say how many ranks there are, so there may always be one more.
  if (const Number index = read("PALS_RANKID")) {
    const Number on_node = read("PALS_LOCAL_SIZE");
    const std::size_t count = read("PMI_SIZE").value_or(std::max(*index, on_node.value_or(0)) + 2);
    if (const auto rank = rank_if_sound(index, count, read("PALS_LOCAL_RANKID"), on_node))
      return rank;
  }
  // A batch script has SLURM_PROCID and SLURM_NTASKS too, so only a step's own count is believed.
  // The shells of salloc and of srun --pty are steps, but what is typed there runs once.
  constexpr std::size_t first_special_step = 0xfffffff0;
  // The ranks of an srun that is typed there inherit SLURM_PTY_PORT, but not the terminal.
  const bool in_pty_shell = read("SLURM_PTY_PORT") && read("SLURM_PROCID") == 0U && has_terminal;
  if (read("SLURM_STEP_ID") >= first_special_step || in_pty_shell) return {};
  const Number node = read("SLURM_NODEID");
  return rank_if_sound(read("SLURM_PROCID"), read("SLURM_STEP_NUM_TASKS"), read("SLURM_LOCALID"),
                       node ? tasks_on_node(text("SLURM_STEP_TASKS_PER_NODE"), *node) : Number{});
}

}  // namespace

Rank Rank::from(const Environment& environment, bool has_terminal) {
  Rank rank = launched_rank(environment, has_terminal).value_or(Rank{});
  rank.gpus_masked = environment("CUDA_VISIBLE_DEVICES") != nullptr;
  return rank;
}

Rank Rank::of_this_process() {
  return from([](const char* name) { return std::getenv(name); },
              std::ifstream{"/dev/tty"}.is_open());
}

int Rank::device(std::size_t visible) const {
  return visible == 0 ? 0 : static_cast<int>(index_on_node % visible);
}

bool Rank::oversubscribed(std::size_t visible) const {
  const bool may_be_its_own = visible == 1 && gpus_masked;
  return count_on_node > visible && !may_be_its_own;
}

}  // namespace overlap::machine
