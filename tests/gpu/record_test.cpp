// `overlap record`, with the real CUPTI.

#include <iostream>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include "support/gpu_shell_test.hpp"
#include "traces/files/trace_file.hpp"

namespace overlap {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using traces::Activity;
using traces::ActivityKind;
using traces::CallKind;

class GpuRecord : public GpuShellTest {
 protected:
  void TearDown() override {
    if (HasFailure()) {
      std::cout << last.out << last.err
                << shell(R"(gzip -dc trace.json.gz | grep '"ph":"X"' | grep -v '"cat":"recorder"' |
                            cut -c 10-300 | head -n 80)")
                       .out;
    }
    GpuShellTest::TearDown();
  }

  /// Runs a command that records, and stops it if the recorder hangs.
  [[nodiscard]] traces::Trace recorded(const std::string& line) {
    last = shell("timeout -k 10 90 " + line);
    EXPECT_EQ(last.status, 0);
    return trace();
  }

  static std::string command(const std::string& how, const std::string& options = "") {
    return "\"$overlap\" record " + options + " -- " + cli::shell_quoted(TRACED_PROGRAM) + " " +
           how;
  }
  [[nodiscard]] traces::Trace trace(const std::string& name = "trace.json.gz") const {
    return traces::read_trace(folder / name);
  }
  [[nodiscard]] std::ptrdiff_t count(ActivityKind kind) const {
    return std::ranges::count(trace().activities, kind, &Activity::kind);
  }

  Reply last{};
};

std::vector<Activity> all_of(const traces::Trace& trace, ActivityKind kind) {
  std::vector<Activity> found = trace.activities;
  std::erase_if(found, [&](const Activity& activity) { return activity.kind != kind; });
  return found;
}

TEST_F(GpuRecord, KeepsCopiesWithTheirAddressesSitesAndContents) {
  const traces::Trace saved = recorded(command("plain", "--contents"));
  EXPECT_EQ(last.out, "done\n");
  EXPECT_THAT(last.err, testing::Not(HasSubstr("warning")));
  const std::vector<Activity>& work = saved.activities;
  ASSERT_EQ(work.size(), 5);
  EXPECT_EQ(work[0].bytes, 1_MB);
  EXPECT_TRUE(work[0].is_pageable);
  EXPECT_NE(work[0].host_address, 0);
  EXPECT_EQ(work[4].host_address, work[0].host_address);
  EXPECT_EQ(work[4].device_address, work[0].device_address);
  EXPECT_EQ(work[1].contents, work[0].contents);
  EXPECT_NE(work[2].contents, work[0].contents);
  EXPECT_NE(work[4].contents, traces::none);
  EXPECT_THAT(saved.texts.at(work[3].name), HasSubstr("increment(char*)"));
  EXPECT_EQ(saved.texts.at(saved.calls.at(work[0].call).site), "traced_program.cu:36");
  EXPECT_EQ(saved.calls.back().stream, saved.streams[work[4].stream].id);
  ASSERT_EQ(saved.ranges.size(), 1);
  EXPECT_EQ(saved.texts.at(saved.ranges[0].name), "before CUDA starts");
  EXPECT_TRUE(saved.calibration);
}

TEST_F(GpuRecord, ReadsTheDeviceBackAndHidesThatItDid) {
  const traces::Trace saved = recorded(command("again", "--contents"));
  std::string held;
  for (const Activity& copy : all_of(saved, ActivityKind::H2D)) {
    held += copy.was_on_device ? (*copy.was_on_device ? 'y' : 'n') : '?';
    EXPECT_NE(copy.call, traces::none);
    EXPECT_NE(copy.host_address, 0);
    EXPECT_NE(copy.contents, traces::none);
  }
  // The overwritten buffer and the table take turns: pageable, pinned, and on the thread's stream.
  EXPECT_EQ(held,
            "nnnyny"
            "nnnyny"
            "nnnyny");
  EXPECT_EQ(count(ActivityKind::D2H), 0);
  EXPECT_EQ(std::ranges::count(saved.calls, CallKind::EventRecord, &traces::Call::kind), 0);
  EXPECT_EQ(std::ranges::count(saved.calls, CallKind::Query, &traces::Call::kind), 0);
  EXPECT_THAT(saved.losses, IsEmpty());
}

TEST_F(GpuRecord, HashesASourceOnlyOnceItIsFilled) {
  const std::vector<Activity> copies = recorded(command("fill-late", "--contents")).activities;
  ASSERT_EQ(copies.size(), 3);
  EXPECT_EQ(copies[0].contents, 0);
  EXPECT_EQ(copies[1].contents, 1);
  EXPECT_EQ(copies[2].contents, 0);
}

TEST_F(GpuRecord, GivesUpOnTheContentsOfAStreamThatWaitsForTheHost) {
  const std::vector<Activity> copies = recorded(command("stall", "--contents")).activities;
  ASSERT_EQ(copies.size(), 1);
  EXPECT_EQ(copies[0].contents, traces::none);
  EXPECT_EQ(copies[0].was_on_device, std::nullopt);
}

TEST_F(GpuRecord, LeavesACaptureAlone) {
  const traces::Trace saved = recorded(command("capture", "--contents"));
  EXPECT_EQ(saved.activities.size(), 2);
  EXPECT_THAT(saved.losses, IsEmpty());
}

TEST_F(GpuRecord, CountsEachCopyOfABatchWithItsAddresses) {
  if (shell(cli::shell_quoted(TRACED_PROGRAM) + " has-batches").status != 0)
    GTEST_SKIP() << "batches need CUDA 12.8";
  std::vector<Activity> copies = recorded(command("batch")).activities;
  std::ranges::sort(copies, {}, &Activity::bytes);
  std::string lines;
  for (const Activity& copy : copies) {
    lines += fmt::format("{} {} {:#x} {:#x}\n", copy.kind == ActivityKind::H2D ? "H2D" : "D2H",
                         copy.bytes.count(), copy.host_address, copy.device_address);
  }
  EXPECT_EQ(lines, last.out);
}

TEST_F(GpuRecord, NamesTheProgramsOwnIllegalAccess) {
  const traces::Trace saved = recorded(command("illegal"));
  EXPECT_EQ(last.out, "cudaErrorIllegalAddress\n");
  EXPECT_THAT(saved.losses, ElementsAre(HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS")));
  EXPECT_THAT(last.err, testing::Not(HasSubstr("CUPTI")));
  EXPECT_EQ(count(ActivityKind::H2D), 3);
}

TEST_F(GpuRecord, KeepsWideNames) {
  const traces::Trace saved = recorded(command("wide"));
  ASSERT_EQ(saved.ranges.size(), 2);
  EXPECT_EQ(saved.texts.at(saved.ranges[0].name), "étape 段");
  EXPECT_EQ(saved.texts.at(saved.ranges[1].name), "😀");
}

TEST_F(GpuRecord, CountsThePageFaultsOfACopy) {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  if (usage.ru_minflt == 0) GTEST_SKIP() << "this system does not count page faults";
  const std::vector<Activity> copies = recorded(command("faults")).activities;
  ASSERT_EQ(copies.size(), 2);
  EXPECT_GT(copies[0].faults, 500);  // of 64 MB, even in pages of 64 KiB
  EXPECT_LT(copies[1].faults, copies[0].faults / 10);
}

TEST_F(GpuRecord, PinnedMemoryIsSharedOnlyIfTheProgramMapsIt) {
  const auto shares = [](const traces::Trace& saved) {
    return std::ranges::count(saved.calls, CallKind::ShareMemory, &traces::Call::kind);
  };
  EXPECT_EQ(shares(recorded(command("mapped"))), 1);
  EXPECT_EQ(shares(recorded(command("pinned"))), 0);
}

TEST_F(GpuRecord, AllocationsAndReleasesHaveTheAddressesThatCopiesUse) {
  const traces::Trace saved = recorded(command("pinned"));
  ASSERT_EQ(saved.activities.size(), 3);
  std::vector<std::uint64_t> handles;
  for (const traces::Call& call : saved.calls) {
    if (traces::manages_memory(call.kind)) handles.push_back(call.handle);
  }
  const std::uint64_t allocated = saved.activities[0].host_address;
  const std::uint64_t device = saved.activities[0].device_address;
  const std::uint64_t registered = saved.activities[2].host_address;
  EXPECT_THAT(handles, ElementsAre(allocated, device, registered, registered, device, allocated));
  EXPECT_THAT(saved.losses, IsEmpty());
}

TEST_F(GpuRecord, NamesThePythonLineOfAStoreOrATest) {
  if (shell("python3 -c 'import torch; assert torch.cuda.is_available()'").status != 0)
    GTEST_SKIP() << "python3 has no PyTorch for CUDA";
  // After a backward pass, PyTorch has a thread of its own that may take the GIL.
  write("job.py", R"(import torch
out = torch.empty(2, 1000)
weight = torch.ones(1000, device="cuda", requires_grad=True)
for i in range(2):
    y = weight.detach() * 2
    loss = (weight * y).sum()
    out[i] = y
    total = 0
    if loss > 1:
        total += 1
    loss.backward()
torch.cuda.synchronize()
)");
  const traces::Trace saved = recorded(R"("$overlap" record --contents -- python3 job.py)");
  std::vector<std::string> sites;
  for (const Activity& copy : all_of(saved, ActivityKind::D2H))
    sites.push_back(saved.texts.at(saved.calls.at(copy.call).site));
  EXPECT_THAT(sites, ElementsAre("job.py:7", "job.py:9", "job.py:7", "job.py:9"));
  EXPECT_EQ(saved.framework, traces::Framework::PyTorch);
  EXPECT_THAT(saved.losses, IsEmpty());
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
  EXPECT_THAT(files(), ElementsAre("trace-rank0.json.gz", "trace-rank1.json.gz"));
  EXPECT_EQ(trace("trace-rank1.json.gz").activities.size(), 5);
}

}  // namespace
}  // namespace overlap
