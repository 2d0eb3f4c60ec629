#include "report/html/html.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "detect/pattern.h"
#include "loop/check.h"
#include "report/html/charts.h"
#include "report/html/document.h"
#include "report/html/pictures.h"
#include "testing/errors.h"
#include "testing/schedule.h"

namespace patlab::report {
namespace {

using ::testing::HasSubstr;

const judge::Corpus& corpus() {
  static const judge::Corpus shipped(judge::shipped_corpus());
  return shipped;
}

judge::Case induced(const std::string& pattern) {
  return loop::select_cases(judge::Oracles(), {{pattern}, {"induced"}}).front();
}

Json picture_of(const std::string& pattern) {
  const Observed control = observe(unpack_control(corpus(), induced(pattern)).value());
  return pattern_picture(pattern, observe(unpack_run(corpus(), induced(pattern))), &control, kFullDetail);
}

// In milliseconds, over all cells of a layer with three states.
double time_in(const Json& layer, std::size_t state) {
  double time = 0;
  for (std::size_t i = 0; i < layer.size(); i += 5)
    time += (layer[i + 1].get<double>() - layer[i].get<double>()) * layer[i + 2 + state].get<double>() / 1000;
  return time;
}

TEST(Pictures, EveryPatternHasItsChartsForBothRuns) {
  for (const std::string& pattern : detect::pattern_names()) {
    const Json picture = picture_of(pattern);
    ASSERT_FALSE(picture.is_null()) << pattern;
    EXPECT_EQ(picture["sides"][0]["note"], "found") << pattern;
    EXPECT_EQ(picture["sides"][1]["note"], "nothing found") << pattern;
    // Of the two kinds of TLB miss, a finding has one.
    EXPECT_EQ(picture["charts"].size(), recipe_for(pattern).charts.size() - (pattern == "tlb-misses" ? 1 : 0))
        << pattern;
    EXPECT_EQ(picture["sides"][0]["marks"].size(), detect::find_pattern(pattern).reads_counters ? 0 : 1)
        << pattern;
  }
}

// The workload timed its own lock calls.
TEST(Pictures, TheVictimsLockWaitsAreThoseOfTheWitness) {
  const Json lanes = picture_of("priority-inversion")["charts"][0];
  EXPECT_EQ(lanes["rows"][0]["note"], "real-time 30");
  EXPECT_EQ(lanes["rows"][2]["note"], "real-time 10");
  const judge::Values witness = unpack_run(corpus(), induced("priority-inversion")).planted.truth.witness;
  const double expected = witness.at("median_wait_ms") * witness.at("rounds");
  EXPECT_NEAR(time_in(lanes["panels"][0]["rows"][0][0]["layers"]["wait"], 0), expected, 0.2 * expected);
  EXPECT_LT(time_in(lanes["panels"][1]["rows"][0][0]["layers"]["wait"], 0), 0.3 * expected);
}

TEST(Pictures, ANearMissShowsWhatHappenedInIt) {
  const auto last_line = [](const std::string& pattern) {
    const Observed run = observe(unpack_run(corpus(), {.pattern = pattern, .variant = "near-miss"}));
    return pattern_picture(pattern, run, nullptr, kFullDetail)["charts"].back()["panels"][0]["series"].back();
  };
  // Its truth names no victim, but its threads wait.
  EXPECT_GT(last_line("asymmetric-contention")["points"].back(), 50);
  EXPECT_EQ(last_line("memory-leak")["label"], "culprit make_record");
}

TEST(Pictures, APatternWithoutAFileGetsLanesAndItsEvidence) {
  const Recipe recipe = recipe_for("a-new-pattern");
  const Observed run = observe(unpack_run(corpus(), induced("long-sleep")));
  const Scene scene{{{run, run.hosts.front()}}, run.diagnosis.findings.at(0), kFullDetail};
  EXPECT_EQ(lanes_chart(scene, recipe.charts.at(0))["rows"].size(), 1);
  EXPECT_GE(evidence_chart(scene, recipe.charts.at(1))["panels"][0]["bars"][0]["value"], 1);
}

TEST(Pictures, AMisspeltGaugeIsNamed) {
  const ScratchDir scratch;
  write_file(scratch.path() / "p.toml", "reading = ''\n[[chart]]\nkind = 'series'\ngauges = ['cpu-tim']\n");
  EXPECT_THAT(testing::error_of([&] { read_recipe(scratch.path() / "p.toml"); }),
              HasSubstr("did you mean 'cpu-time'"));
}

TEST(Pictures, OneLateWakeUpAmongThousandsKeepsItsHeightAndPlace) {
  testing::Schedule schedule;
  for (int turn = 0; turn < 6000; ++turn) {
    const double delay = turn == 4321 ? 0.75 : 0.0625;
    schedule.timer(turn, 0, 7).run(turn + delay, 0, 7).run(turn + 0.875, 0, 0, testing::Schedule::kAsleep);
  }
  const Observed observed = observe_blindly(trace::text_trace(schedule.text()));
  const Json charts = overview_picture(observed, observed.hosts.front(), 1200)["charts"];
  const auto chart =
      std::ranges::find(charts, "Wake-up latency", [](const Json& c) { return c.value("label", ""); });
  ASSERT_NE(chart, charts.end());
  const std::vector<double> points = chart->at("panels")[0]["series"][0]["points"];
  EXPECT_LT(points.size(), 400);
  std::size_t highest = 1;
  for (std::size_t i = 1; i < points.size(); i += 2) highest = points[i] > points[highest] ? i : highest;
  EXPECT_NEAR(points[highest], 0.75, 0.002);
  EXPECT_NEAR(points[highest - 1], 4321, 0.01);
}

TEST(Timeline, NamesNoPatternAndNoPath) {
  for (const char* pattern : {"priority-inversion", "tlb-misses"}) {
    const report::Run run = unpack_run(corpus(), induced(pattern));
    const std::string html = timeline_html(trace::Trace::open({run.trace}), "Case 1");
    EXPECT_THAT(html, HasSubstr("The whole trace"));
    for (const std::string& name : detect::pattern_names())
      EXPECT_EQ(html.find(name), std::string::npos) << name;
    for (const std::string& word :
         {std::string("culprit"), std::string("victim"), run.trace.filename().string()})
      EXPECT_EQ(html.find(word), std::string::npos) << word;
  }
}

TEST(Document, NoTextEndsTheScriptOrFillsInTheTemplate) {
  const std::string html = to_html({Page("report", "</script><b>\"&\x1b\xff/*STYLE*/")});
  EXPECT_TRUE(html.find(R"(\u003c/script>\u003cb>\"&\\x1b\\xff/*STYLE*/)") != std::string::npos);
  EXPECT_EQ(html.find("</script>"), html.rfind("</script>"));
  EXPECT_TRUE(html.find("Redistributions in binary form") != std::string::npos);
}

TEST(ShortName, DropsScopesButNotTemplateArguments) {
  EXPECT_EQ(short_name("void a::(anonymous namespace)::step<b::c>"), "step<b::c>");
  EXPECT_EQ(short_name("std::ostream::operator<<"), "operator<<");
  EXPECT_EQ(short_name("libc.so.6+0x88914"), "libc.so.6+0x88914");
}

}  // namespace
}  // namespace patlab::report
