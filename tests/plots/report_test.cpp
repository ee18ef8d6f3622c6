#include "plots/report.hpp"

#include <cstdlib>

#include <gmock/gmock.h>

#include "cli/console.hpp"
#include "formats/recordings.hpp"
#include "support/command_test.hpp"

namespace overlap {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* awkward = "</script><img src=x onerror=document.write('ran')>{{data}}&";

std::string read(const std::string& path) { return formats::read_document(path, 100_MB).text; }

/// From the first `open` up to the next `close`, so that a failure does not print a whole page.
std::string between(const std::string& text, const std::string& open, const std::string& close) {
  const std::size_t start = text.find(open);
  return start == std::string::npos ? "" : text.substr(start, text.find(close, start) - start);
}

class Report : public CommandTest {
 protected:
  /// One problem, in which explicit takes 3 s and streams 2 s. The recording fills the rest.
  static formats::BenchRecord small_bench() {
    formats::BenchRecord record = formats::load_bench("h100");
    record.problems.resize(1);
    formats::ProblemRecord& problem = record.problems[0];
    problem.kernel = "some-kernel";
    problem.baselines.clear();
    problem.cases.assign(2, formats::CaseRecord{problem.cases[0]});
    problem.cases[0].strategy = Strategy::Explicit;
    problem.cases[0].samples = {Seconds{3}};
    problem.cases[1].strategy = Strategy::Streams;
    problem.cases[1].samples = {Seconds{2}};
    problem.cases[1].chunks = 4;
    problem.cases[1].trace.clear();
    return record;
  }

  std::string page_of(const formats::BenchRecord& bench, int expected_status = 0) {
    const Reply reply =
        run({"report", "h100", write("bench.json", formats::to_text(bench)), "-o", output});
    EXPECT_EQ(reply.status, expected_status) << reply.err;
    return read(output);
  }

  const std::string output = folder / "report.html";
};

TEST_F(Report, StartsWithTheWinnerAndItsGain) {
  const std::string answer = between(page_of(small_bench()), "<th>some-kernel", "</tr>");
  EXPECT_THAT(answer, HasSubstr("streams</span>, 4 chunks"));
  EXPECT_THAT(answer, HasSubstr("1.50×"));
}

TEST_F(Report, WrongResultIsNamedAndCannotWin) {
  formats::BenchRecord bench = small_bench();
  bench.problems[0].cases[1].fault = "NaN at 7";
  bench.partial = true;
  const std::string page = page_of(bench, 1);
  EXPECT_THAT(between(page, "<ul", "</ul>"), HasSubstr("NaN at 7"));
  EXPECT_THAT(between(page, "<ul", "</ul>"), HasSubstr("partial"));
  EXPECT_THAT(between(page, "<th>some-kernel", "</tr>"), Not(HasSubstr("streams")));
  EXPECT_THAT(between(page, "id=\"data\"", "</script>"), Not(HasSubstr("/streams/4")));
}

TEST_F(Report, ClaimsNoGainWithoutAnExplicitCase) {
  formats::BenchRecord bench = small_bench();
  bench.problems[0].cases[0].strategy = Strategy::Hybrid;
  EXPECT_THAT(between(page_of(bench), "<th>some-kernel", "</tr>"), HasSubstr("no figure"));
}

TEST_F(Report, DrawsEachKindOfPathAsItsOwnSeries) {
  const std::string data = between(page_of(small_bench()), "id=\"data\"", "</script>");
  for (const char* series : {"pinned copy", "mapped memory", "staged copy", "pageable copy"}) {
    EXPECT_THAT(data, HasSubstr(series));
  }
}

TEST_F(Report, EitherHoldsVegaOrSaysThatItLinksIt) {
  const std::string page = page_of(small_bench());
  const bool links = page.find("<script src=") != std::string::npos;
  EXPECT_EQ(links, page.find("charts need a network") != std::string::npos);
  EXPECT_EQ(links, page.find("<script>/* vega-lite") == std::string::npos);
}

TEST_F(Report, RefusalsLoseNothing) {
  const std::string text = formats::to_text(small_bench());
  const std::string bench = write("bench.json", text);
  EXPECT_EQ(run({"report", "h100", bench, "-o", bench}).status, 2);
  EXPECT_EQ(read(bench), text);

  write(output, "an earlier page");
  EXPECT_EQ(run({"report", bench, bench, "-o", output}).status, 2);
  EXPECT_EQ(read(output), "an earlier page");
}

TEST_F(Report, RunWithNoGpuLabelsTheRecording) {
  // No machine has this device, so one with a GPU refuses it instead of measuring.
  const std::vector<std::string> arguments{"run", "--device", "1023", "-o", folder};
  const Reply reply = run(arguments);
  if (reply.err.find("there is no device 1023") != std::string::npos) GTEST_SKIP() << "has a GPU";
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(between(read(output), "<body>", "<h1>"), HasSubstr("RECORDING"));
  EXPECT_THAT(between(read(output), "\"benchSource\"", "\"strategies\""), HasSubstr("RECORDING"));
  EXPECT_FALSE(std::filesystem::exists(folder / "bench.json"));
  EXPECT_EQ(run(arguments).status, 2);
}

class Browser : public Report {
 protected:
  void SetUp() override {
    Report::SetUp();
    if (shell("command -v chromium >/dev/null") != 0) GTEST_SKIP() << "chromium is not on PATH";
    if (!plots::report_network_notice().empty()) GTEST_SKIP() << plots::report_network_notice();
  }

  /// The page as drawn, after `action` has run on it.
  std::string render(const std::string& page, const std::string& action = {}) {
    write(output, page + "<script>setTimeout(() => {" + action + "}, 10000)</script>");
    const std::string drawn = folder / "drawn.html";
    EXPECT_EQ(shell(cli::shell_quoted(RENDER) + " " + cli::shell_quoted(output) + " >" +
                    cli::shell_quoted(drawn)),
              0);
    return read(drawn);
  }

  static std::string figure(const std::string& page, const std::string& name) {
    return between(page, "<figure id=\"" + name, "</figure>");
  }

 private:
  // NOLINTNEXTLINE(bugprone-command-processor): the commands are this file's own
  static int shell(const std::string& command) { return std::system(command.c_str()); }
};

TEST_F(Browser, DrawsEveryChartOfARecordingOffline) {
  const std::string page = render(page_of(formats::load_bench("h100")));
  for (const std::string name : {"bandwidth", "times", "chunks", "accuracy", "timeline"}) {
    const std::string drawn = figure(page, name);
    EXPECT_NE(between(drawn, "role-mark", ">"), "") << name << ": " << drawn.substr(0, 500);
    EXPECT_NE(between(drawn, "download=\"" + name + ".svg", "%3Csvg"), "") << name;
    EXPECT_EQ(between(drawn, "NaN", ">"), "") << name;
  }
}

TEST_F(Browser, MenuChoosesTheTimeline) {
  const std::string page = page_of(small_bench());
  const auto subtitle = [&](const std::string& action) {
    return between(figure(render(page, action), "timeline"), "some-kernel", "<");
  };
  EXPECT_THAT(subtitle(""), HasSubstr("streams/4 was not traced"));
  EXPECT_THAT(subtitle("const menu = document.getElementById('case'); menu.selectedIndex = 0;"
                       "menu.dispatchEvent(new Event('change'));"),
              HasSubstr("/explicit/"));
}

TEST_F(Browser, NamesStayTextInTablesChartsAndTooltips) {
  formats::BenchRecord bench = small_bench();
  bench.problems[0].kernel = bench.problems[0].preset = awkward;
  bench.origin.command = bench.origin.machine.gpu = awkward;
  const std::string page = render(page_of(bench),
                                  "document.querySelector('#times .mark-rect path').dispatchEvent("
                                  "  new PointerEvent('pointermove', {bubbles: true}));"
                                  "document.title = document.images.length + ' images';");
  EXPECT_EQ(between(page, "<title>", "</"), "<title>0 images");
  const std::string as_text =
      "&lt;/script&gt;&lt;img src=x onerror=document.write('ran')&gt;{{data}}&amp;";
  EXPECT_THAT(between(page, "<h1>", "</h1>"), HasSubstr(as_text));
  EXPECT_THAT(figure(page, "times"), HasSubstr(as_text));
  EXPECT_THAT(between(page, "<div id=\"vg-tooltip-element", "</table>"), HasSubstr(as_text));
}

TEST_F(Browser, EmptyBenchStillShowsTheBus) {
  formats::BenchRecord bench = small_bench();
  bench.problems.clear();
  const std::string page = render(page_of(bench));
  EXPECT_NE(between(page, "There are no verified cases", "."), "");
  EXPECT_NE(between(figure(page, "bandwidth"), "<svg", ">"), "");
  EXPECT_EQ(between(figure(page, "accuracy"), "<svg", ">"), "");
}

}  // namespace
}  // namespace overlap
