#include <gmock/gmock.h>

#include "formats/recordings.hpp"
#include "support/command_test.hpp"

namespace overlap {
namespace {

using testing::HasSubstr;

class Diff : public CommandTest {
 protected:
  /// One case, whose quartiles lie `spread` to each side. The recording fills the other fields.
  static formats::BenchRecord bench(double median, double spread = 0.01) {
    static const formats::BenchRecord one_case = [] {
      formats::BenchRecord record = formats::load_bench("h100");
      record.problems.resize(1);
      record.problems[0].cases.resize(1);
      record.problems[0].baselines.clear();
      return record;
    }();
    formats::BenchRecord record = one_case;
    record.problems[0].cases[0].samples = {Seconds{median - 2 * spread}, Seconds{median},
                                           Seconds{median + 2 * spread}};
    return record;
  }

  Reply diff(const auto& a, const auto& b, const std::string& limit = "5%") {
    return run({"diff", write("a.json", formats::to_text(a)), write("b.json", formats::to_text(b)),
                "--format", "json", "--fail-above", limit});
  }

  static std::string trend(const Reply& reply, std::size_t row = 0) {
    return reply.json()["changes"].at(row)["trend"];
  }
};

TEST_F(Diff, FailsOnlyOnASlowdownPastTheLimit) {
  const Reply slower = diff(bench(1), bench(1.1));
  EXPECT_EQ(slower.status, 1);
  EXPECT_EQ(trend(slower), "slower");
  EXPECT_NEAR(slower.json()["changes"][0]["change"].get<double>(), 0.1, 1e-6);
  EXPECT_EQ(diff(bench(1), bench(1.1), "12.5%").status, 0);
  EXPECT_EQ(run({"diff", folder / "a.json", folder / "b.json"}).status, 0);

  const Reply faster = diff(bench(1), bench(0.5));
  EXPECT_EQ(faster.status, 0);
  EXPECT_EQ(trend(faster), "faster");
}

TEST_F(Diff, ChangeWithinTheSpreadIsNone) {
  const Reply reply = diff(bench(1, 0.06), bench(1.1, 0.06));
  EXPECT_EQ(reply.status, 0);
  EXPECT_EQ(trend(reply), "same");
}

TEST_F(Diff, WrongResultFailsHoweverFast) {
  formats::BenchRecord broken = bench(0.5);
  broken.problems[0].cases[0].fault = "NaN at 7";
  const Reply reply = diff(bench(1), broken);
  EXPECT_EQ(reply.status, 1);
  EXPECT_EQ(trend(reply), "wrong");
  EXPECT_EQ(diff(broken, bench(1)).status, 0);
}

TEST_F(Diff, PairsOnlyLikeWithLike) {
  formats::BenchRecord more = bench(1);
  auto& cases = more.problems[0].cases;
  cases.push_back(cases[0]);
  cases[0].outline.submission = plan::Submission::Graph;
  EXPECT_EQ(trend(diff(bench(1), more), 1), "added");
  EXPECT_EQ(trend(diff(more, bench(1)), 0), "removed");

  formats::BenchRecord resized = bench(1);
  resized.problems[0].size = "1x2x3";
  const Reply reply = diff(bench(1), resized);
  EXPECT_EQ(reply.status, 2);
  EXPECT_THAT(reply.err, HasSubstr("no measurement in common"));
}

TEST_F(Diff, SeesALossOfTwoWayRateBetweenProfiles) {
  formats::ProfileRecord record = formats::load_profile("h100");
  EXPECT_EQ(diff(record, record, "0%").status, 0);

  record.profile.paths[model::Path::H2D].beside[model::Path::D2H].bytes_per_second /= 10;
  const Reply reply =
      run({"diff", "h100", write("b.json", formats::to_text(record)), "--fail-above", "5%"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.out, HasSubstr("copy_in 1 GB beside copy_out"));
  EXPECT_THAT(reply.out, HasSubstr(" same, 1 slower."));
}

TEST_F(Diff, RefusesUnlikeFilesAndUnclearLimits) {
  EXPECT_EQ(diff(formats::load_profile("h100"), bench(1)).status, 2);
  EXPECT_EQ(diff(bench(1), formats::load_profile("h100")).status, 2);
  for (const char* limit : {"5", "0.05", "%", "nan%", "5%%"}) {
    EXPECT_THAT(diff(bench(1), bench(1), limit).err, HasSubstr("--fail-above")) << limit;
  }
}

}  // namespace
}  // namespace overlap
