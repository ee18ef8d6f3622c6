#include <cstdlib>

#include <gmock/gmock.h>

#include "formats/recordings.hpp"
#include "support/command_test.hpp"

namespace overlap {
namespace {

using testing::HasSubstr;

class Commands : public CommandTest {
 protected:
  // These tests are of a machine without a GPU, wherever they run.
  static void SetUpTestSuite() { setenv("CUDA_VISIBLE_DEVICES", "", 1); }

  std::string changed_bench(void (*change)(formats::BenchRecord&)) {
    formats::BenchRecord bench = formats::load_bench("h100");
    bench.problems.resize(1);
    change(bench);
    return write("bench.json", formats::to_text(bench));
  }
};

TEST_F(Commands, HelpSucceedsAndBadUsageGivesStatusTwoWithItsCause) {
  EXPECT_EQ(run({"bench", "--help"}).status, 0);
  EXPECT_THAT(run({"--help"}).out, HasSubstr("calibrate"));
  const std::vector<std::pair<std::vector<std::string>, std::string>> mistakes{
      {{}, "name a command"},
      {{"benchmark"}, "benchmark"},
      {{"bench", "--kernel", "state,fft"}, "unknown kernel 'fft'"},
      {{"bench", "--chunks", "0"}, "--chunks"},
      {{"bench", "--chunks", "4,70000"}, "65536"},
      {{"bench", "--kernel", "convolution", "--size", "100x100x4"}, "odd"},
      {{"bench", "--kernel", "matmul", "--size", "100x100"}, "MxNxK"},
      {{"bench", "--kernel", "state", "--matrix", "a.mtx"}, "spmv"},
      {{"bench", "--matrix", folder / "absent.mtx"}, "absent.mtx"},
      {{"bench", "-o", folder / "absent/bench.json"}, "cannot write"},
      {{"calibrate", "-o", folder}, "not a folder"},
      {{"compare", "h100"}, "BENCH"},
      {{"compare", "h100", folder / "absent.json"}, "cannot read"},
      {{"compare", "h100", "h100", "--format", "xml"}, "table, json, csv"},
      {{"trace", "h100", "h100", "state"}, "KERNEL/PRESET/STRATEGY/CHUNKS"}};
  for (const auto& [arguments, cause] : mistakes) {
    const Reply reply = run(arguments);
    EXPECT_EQ(reply.status, 2) << cause;
    EXPECT_THAT(reply.err, HasSubstr(cause));
    EXPECT_EQ(reply.out, "");
  }
}

TEST_F(Commands, WithoutAGpuMeasuringNamesTheCauseAndKeepsTheOldFile) {
  const std::string old = write("old.json", "earlier results");
  for (const std::vector<std::string>& arguments :
       {std::vector<std::string>{"calibrate", "-o", old},
        {"validate", "-o", old},
        {"bench", "--kernel", "State, matmul", "--chunks", "4,", "16", "--size", "1000x700x30",
         "-o", old}}) {
    const Reply reply = run(arguments);
    EXPECT_EQ(reply.status, 1);
    EXPECT_THAT(reply.err, testing::ContainsRegex("nvidia-smi|nvcc"));
  }
  EXPECT_EQ(formats::read_document(old, 1_MB).text, "earlier results");
}

TEST_F(Commands, WithoutAGpuRunShowsTheRecordingAndSaysSo) {
  const Reply reply = run({"run"});
  EXPECT_EQ(reply.status, 0);
  EXPECT_THAT(reply.out, testing::StartsWith("A RECORDING"));
  EXPECT_THAT(reply.err, HasSubstr("nothing can be measured here"));
  EXPECT_EQ(run({"run", "--format", "json"}).json()["recording"], true);
}

TEST_F(Commands, CompareGivesThePromisedFieldsUnderEitherModel) {
  for (const std::string model : {"timeline", "classic"}) {
    const formats::Json first =
        run({"compare", "h100", "h100", "--model", model, "--format", "json"}).json()["cases"][0];
    for (const char* field : {"kernel", "preset", "strategy", "chunks", "measured_s", "kernel_s",
                              "floor_s", "verified"}) {
      EXPECT_TRUE(first.contains(field)) << field;
    }
    EXPECT_EQ(first["predicted_s"], first[model + "_s"]);
  }
}

TEST_F(Commands, CompareWarnsOfTwoMachinesAndFailsOnAWrongResult) {
  EXPECT_THAT(run({"compare", "h200", "h100"}).err, HasSubstr("different machines"));
  const Reply reply = run({"compare", "h100", changed_bench([](formats::BenchRecord& bench) {
                             bench.problems[0].cases[0].fault = "it is off";
                           })});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("wrong result in state/small/explicit/1: it is off"));
}

TEST_F(Commands, AFileNameStaysTextInCsv) {
  const std::string bench = changed_bench(
      [](formats::BenchRecord& record) { record.problems[0].preset = "=1+1,\"a\".mtx"; });
  EXPECT_THAT(run({"compare", "h100", bench, "--format", "csv"}).out,
              HasSubstr("\nstate,\"'=1+1,\"\"a\"\".mtx\",explicit,1,"));
}

TEST_F(Commands, TraceExportsBothTimelinesForPerfetto) {
  const std::string file = folder / "trace.json";
  const formats::Json steps =
      run({"trace", "h100", "h100", "matmul/reference/explicit/1", "-o", file, "--format", "json"})
          .json()["steps"];
  ASSERT_EQ(steps.size(), 4U);
  const formats::Json events =
      formats::Json::parse(formats::read_document(file, 1_MB).text)["traceEvents"];
  ASSERT_EQ(events.size(), 12U);
  EXPECT_NEAR(events[11]["ts"].get<double>(), 1e6 * steps[3]["traced_start_s"].get<double>(), 0.1);
}

TEST_F(Commands, TracePredictsWhatCompareDoes) {
  const std::string bench = changed_bench([](formats::BenchRecord& record) {
    record.origin.command = "bench";
    model::HostFigures& host = record.problems[0].host;
    for (model::Duplex* copies : {&host.copies, &host.small_copies.value()})
      *copies = {copies->h2d * 0.25, copies->d2h * 0.25};
    record.problems[0].cases.resize(1);
  });
  const formats::BenchRecord record = formats::load_bench(bench);
  const std::string name = formats::case_name(record.problems[0], record.problems[0].cases[0]);
  std::vector<double> ends;
  for (const bool as_stored : {false, true}) {
    const auto answer = [&](std::vector<std::string> words) {
      words.insert(words.end(), {"--format", "json"});
      if (as_stored) words.emplace_back("--as-stored");
      return run(words).json();
    };
    ends.push_back(answer({"trace", "h100", bench, name})["steps"].back()["predicted_end_s"]);
    const double whole = answer({"compare", "h100", bench})["cases"][0]["predicted_s"];
    EXPECT_NEAR(ends.back(), whole, 50e-6);
  }
  EXPECT_GT(ends[0], 1.5 * ends[1]);
}

TEST_F(Commands, InspectSummarisesAMatrixOrNamesTheBadLine) {
  const std::string header = "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 1\n";
  EXPECT_EQ(run({"inspect", write("a.mtx", header + "2 1 2\n"), "--format", "csv"}).out,
            "rows,columns,entries,longest_row,sum,norm\n2,2,3,2,5.0,3.0\n");
  const Reply reply = run({"inspect", write("b.mtx", header + "3 1 2\n")});
  EXPECT_EQ(reply.status, 2);
  EXPECT_THAT(reply.err, testing::ContainsRegex("b.mtx.*4"));
}

}  // namespace
}  // namespace overlap
