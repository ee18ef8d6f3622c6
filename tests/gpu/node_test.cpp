// The real program, with one GPU in the place of two.

#include <gmock/gmock.h>

#include "runtime/device.hpp"
#include "support/gpu_shell_test.hpp"

namespace overlap {
namespace {

using GpuNode = GpuShellTest;

TEST_F(GpuNode, AGpuListedTwiceSharesItsLink) {
  const Reply reply = shell(R"("$overlap" calibrate --device 0,0 --format json)");
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(reply.json()["gpus"].size(), 2);
  EXPECT_EQ(reply.json()["shared"], true);
  const model::SharedLink link = profile("profile.json").profile.shared_link;
  EXPECT_EQ(link.gpus, 2);
  EXPECT_NEAR(link.kept_h2d, 0.5, 0.2);
  EXPECT_NEAR(link.kept_d2h, 0.5, 0.2);
}

TEST_F(GpuNode, ACalibrationFindsHowProcessesTakeTurns) {
  const Reply reply = shell(R"("$overlap" calibrate)");
  ASSERT_EQ(reply.status, 0) << reply.err;
  if (reply.err.find("was not measured") != std::string::npos) GTEST_SKIP() << reply.err;
  const model::ProcessSharing sharing = profile("profile.json").profile.processes.value();
  EXPECT_GT(sharing.sms.slice, sharing.sms.preemption);
  EXPECT_GT(sharing.sms.idle_switch, Seconds{});
}

TEST_F(GpuNode, EachKernelIsRightOnAnotherRanksGpu) {
  if (!has_open_mpi()) GTEST_SKIP() << "Open MPI's mpirun is not on PATH";
  const Reply reply = shell(mpirun(2) + R"("$overlap" bench --link --preset small --chunks 5)");
  if (reply.err.find("needs MPI") != std::string::npos) GTEST_SKIP() << reply.err;
  EXPECT_EQ(reply.status, 0) << reply.err;
}

TEST_F(GpuNode, TwoRanksWriteTwoProfiles) {
  if (!has_open_mpi()) GTEST_SKIP() << "Open MPI's mpirun is not on PATH";
  const Reply reply = shell(mpirun(2) + R"("$overlap" calibrate -o 'p/{host}-{gpu}.json')");
  ASSERT_EQ(reply.status, 0) << reply.err;
  const std::vector<std::string> names = files("p");
  ASSERT_EQ(names.size(), 2);
  const bool on_one_gpu = profile("p/" + names[0]).origin.machine.gpu_uuid ==
                          profile("p/" + names[1]).origin.machine.gpu_uuid;
  EXPECT_EQ(on_one_gpu, runtime::count_devices() == 1);
  if (on_one_gpu) {
    EXPECT_THAT(reply.err, testing::HasSubstr("is disturbing this GPU"));
  }
}

TEST_F(GpuNode, ARunThatIsStoppedEarlyStillSavesAWholeProfile) {
  const Reply reply = shell(R"(
    "$overlap" run -o stopped 2> log & run=$!
    until grep -q '^.2/' log || ! kill -0 $run; do sleep 0.1; done
    kill $run; wait $run)");
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(files("stopped"), testing::ElementsAre("bench.json", "profile.json", "report.html"));
  const model::Profile saved = profile("stopped/profile.json").profile;
  const plan::Spread& copy = saved.paths[model::Path::H2D].sweep.back().time;
  EXPECT_LT(copy.lower, copy.upper);
}

}  // namespace
}  // namespace overlap
