#include "machine/rank.hpp"

#include <array>
#include <map>
#include <string>

#include <gtest/gtest.h>

namespace overlap {
namespace {

using Variables = std::map<std::string, std::string>;
using Place = std::array<std::size_t, 4>;

Place place(Variables variables, const Variables& inherited = {}, bool has_terminal = false) {
  variables.insert(inherited.begin(), inherited.end());
  const machine::Rank rank = machine::Rank::from(
      [&](const char* name) {
        return variables.contains(name) ? variables.at(name).c_str() : nullptr;
      },
      has_terminal);
  return {rank.index, rank.count, rank.index_on_node, rank.count_on_node};
}

constexpr Place alone{0, 1, 0, 1};

Variables batch_script() {
  return {
      {"SLURM_PROCID", "0"}, {"SLURM_LOCALID", "0"}, {"SLURM_NODEID", "0"}, {"SLURM_NTASKS", "11"}};
}

Variables step() {
  return {{"SLURM_STEP_ID", "0"}, {"SLURM_PROCID", "9"}, {"SLURM_STEP_NUM_TASKS", "11"},
          {"SLURM_LOCALID", "1"}, {"SLURM_NODEID", "2"}, {"SLURM_STEP_TASKS_PER_NODE", "4(x2),3"}};
}

TEST(Rank, ReadsASlurmStep) {
  EXPECT_EQ(place(step()), (Place{9, 11, 1, 3}));
  EXPECT_EQ(place({{"SLURM_NODEID", "1"}}, step()), (Place{9, 11, 1, 4}));
  EXPECT_EQ(place({{"SLURM_STEP_TASKS_PER_NODE", "4(x"}}, step()), (Place{9, 11, 1, 2}));
}

TEST(Rank, SlurmsScriptsAndShellsRunAlone) {
  EXPECT_EQ(place(batch_script()), alone);
  EXPECT_EQ(place({{"SLURM_STEP_ID", "4294967290"}}, step()), alone);
  EXPECT_EQ(place({{"SLURM_PTY_PORT", "40001"}, {"SLURM_PROCID", "0"}}, step(), true), alone);
}

TEST(Rank, AnSrunTypedInSuchAShellHasRanks) {
  EXPECT_EQ(place({{"SLURM_PTY_PORT", "40001"}}, step()), (Place{9, 11, 1, 3}));
  EXPECT_EQ(place({{"SLURM_PTY_PORT", "40001"}, {"SLURM_PROCID", "0"}}, step()),
            (Place{0, 11, 1, 3}));
}

TEST(Rank, ReadsTorchrunAndPals) {
  EXPECT_EQ(
      place({{"RANK", "6"}, {"WORLD_SIZE", "8"}, {"LOCAL_RANK", "2"}, {"LOCAL_WORLD_SIZE", "4"}},
            step()),
      (Place{6, 8, 2, 4}));
  const Variables pals{{"PALS_RANKID", "0"}, {"PALS_LOCAL_RANKID", "0"}, {"PALS_LOCAL_SIZE", "4"}};
  EXPECT_EQ(place({{"PMI_SIZE", "8"}}, pals), (Place{0, 8, 0, 4}));
  EXPECT_GT(place({{"PALS_LOCAL_SIZE", "1"}}, pals)[1], 1) << "other nodes may have ranks";
}

TEST(Rank, EachMpiOverridesWhatItInheritsFromSlurm) {
  for (const std::string prefix : {"OMPI_COMM_WORLD_", "MV2_COMM_WORLD_", "MVP_COMM_WORLD_"}) {
    EXPECT_EQ(place({{prefix + "RANK", "6"},
                     {prefix + "SIZE", "8"},
                     {prefix + "LOCAL_RANK", "2"},
                     {prefix + "LOCAL_SIZE", "4"}},
                    step()),
              (Place{6, 8, 2, 4}));
  }
  EXPECT_EQ(place({{"PMI_RANK", "6"},
                   {"PMI_SIZE", "8"},
                   {"MPI_LOCALRANKID", "2"},
                   {"MPI_LOCALNRANKS", "4"}},
                  step()),
            (Place{6, 8, 2, 4}));
}

TEST(Rank, SrunsOwnPmiIsNotHydra) {
  EXPECT_EQ(place({{"PMI_RANK", "9"}, {"PMI_SIZE", "11"}}, step()), (Place{9, 11, 1, 3}));
}

TEST(Rank, NonsenseIsNoLauncher) {
  EXPECT_EQ(place({}), alone);
  for (const char* index : {"", "-1", "2x", "11"}) {
    EXPECT_EQ(place({{"SLURM_PROCID", index}}, step()), alone) << index;
  }
}

TEST(Rank, TakesItsOwnGpuAndKnowsWhenThereAreTooFew) {
  machine::Rank rank{.index = 6, .count = 8, .index_on_node = 2, .count_on_node = 4};
  EXPECT_EQ(rank.device(4), 2);
  EXPECT_EQ(rank.device(1), 0);
  EXPECT_FALSE(rank.oversubscribed(4));
  EXPECT_TRUE(rank.oversubscribed(1));
  rank.gpus_masked = true;
  EXPECT_FALSE(rank.oversubscribed(1));
  EXPECT_TRUE(rank.oversubscribed(2));
}

}  // namespace
}  // namespace overlap
