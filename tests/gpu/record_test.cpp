// `overlap record`, with the real CUPTI.

#include <gmock/gmock.h>

#include "support/gpu_shell_test.hpp"
#include "traces/files/trace_file.hpp"

namespace overlap {
namespace {

using testing::HasSubstr;
using traces::ActivityKind;

class GpuRecord : public GpuShellTest {
 protected:
  static std::string command(const std::string& how, const std::string& options = "") {
    return "\"$overlap\" record " + options + " -- " + cli::shell_quoted(TRACED_PROGRAM) + " " +
           how;
  }
  [[nodiscard]] traces::Trace trace(const std::string& name = "trace.json.gz") const {
    return traces::read_trace(folder / name);
  }
  [[nodiscard]] std::ptrdiff_t count(ActivityKind kind) const {
    return std::ranges::count(trace().activities, kind, &traces::Activity::kind);
  }
};

TEST_F(GpuRecord, KeepsCopiesWithTheirAddressesSitesAndContents) {
  const Reply reply = shell(command("plain", "--contents"));
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(reply.out, "done\n");
  EXPECT_THAT(reply.err, testing::Not(HasSubstr("warning")));
  const traces::Trace recorded = trace();
  const std::vector<traces::Activity>& work = recorded.activities;
  ASSERT_EQ(work.size(), 5);
  EXPECT_EQ(work[0].bytes, 1_MB);
  EXPECT_TRUE(work[0].is_pageable);
  EXPECT_NE(work[0].host_address, 0);
  EXPECT_EQ(work[4].host_address, work[0].host_address);
  EXPECT_EQ(work[4].device_address, work[0].device_address);
  EXPECT_EQ(work[1].contents, work[0].contents);
  EXPECT_NE(work[2].contents, work[0].contents);
  EXPECT_NE(work[4].contents, traces::none);
  EXPECT_THAT(recorded.texts.at(work[3].name), HasSubstr("increment(char*)"));
  EXPECT_EQ(recorded.texts.at(recorded.calls.at(work[0].call).site), "traced_program.cu:30");
  EXPECT_EQ(recorded.calls.back().stream, recorded.streams[work[4].stream].id);
  ASSERT_EQ(recorded.ranges.size(), 1);
  EXPECT_EQ(recorded.texts.at(recorded.ranges[0].name), "before CUDA starts");
  EXPECT_TRUE(recorded.calibration);
}

TEST_F(GpuRecord, SeesTheDriverApi) {
  ASSERT_EQ(shell(command("driver")).status, 0);
  EXPECT_EQ(count(ActivityKind::H2D), 1);
  EXPECT_EQ(count(ActivityKind::D2H), 1);
}

TEST_F(GpuRecord, SeesEachKernelOfAGraph) {
  ASSERT_EQ(shell(command("graph")).status, 0);
  EXPECT_EQ(count(ActivityKind::Kernel), 4);
}

TEST_F(GpuRecord, FollowsThreadsAndChildren) {
  for (const char* how : {"thread", "child"}) {
    ASSERT_EQ(shell(command(how)).status, 0);
    EXPECT_EQ(count(ActivityKind::H2D), 6) << how;
  }
}

TEST_F(GpuRecord, ACrashOrAnInterruptKeepsWhatWasRecorded) {
  for (const auto& [how, signal] : {std::pair{"abort", SIGABRT}, {"interrupt", SIGINT}}) {
    std::filesystem::remove(folder / "trace.json.gz");
    EXPECT_EQ(shell("ulimit -c 0; trap : INT; " + command(how) + "; echo $?").out,
              std::to_string(128 + signal) + "\n");
    EXPECT_EQ(trace().activities.size(), 5) << how;
  }
}

TEST_F(GpuRecord, AProgramThatUsesCuptiIsToldSo) {
  const Reply reply = shell(command("cupti"));
  EXPECT_EQ(reply.out, "done\n");
  EXPECT_THAT(reply.err, HasSubstr("already uses CUPTI"));
}

TEST_F(GpuRecord, EachRankHasAFile) {
  if (!has_open_mpi()) GTEST_SKIP() << "Open MPI's mpirun is not on PATH";
  ASSERT_EQ(shell(mpirun(2) + command("plain")).status, 0);
  EXPECT_THAT(files(), testing::ElementsAre("trace-rank0.json.gz", "trace-rank1.json.gz"));
  EXPECT_EQ(trace("trace-rank1.json.gz").activities.size(), 5);
}

}  // namespace
}  // namespace overlap
