#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <set>

#include "base/json.h"
#include "testing/paths.h"
#include "testing/program.h"
#include "testing/synthetic.h"

namespace patlab::cli {
namespace {

using ::testing::HasSubstr;
using Words = std::vector<std::string>;

std::string shipped(const char* name) { return testing::source_dir() / "models" / name; }

// Made-up runs: in turn long holds, much spinning, and neither.
std::string counts_of_run(int run, std::string_view separator) {
  const int kind = run % 3, noise = run * 37 % 50;
  const int gets = (kind == 0 ? 9000 : 40000) + noise * 11,
            spins = (kind == 1 ? 900000 : 30000) + noise * noise * 9;
  const std::array values{0,
                          gets,
                          gets,
                          20 + run * 7 % 5,
                          0,
                          spins,
                          spins / 30 + noise * 90,
                          99,
                          (kind == 0 ? 80000 : 9000) + noise * 40};
  return fmt::format("{}", fmt::join(values, separator));
}
constexpr std::array kClassOfRun{"long-hold", "high-frequency", "low"};

std::string report(const std::string& counts) {
  return "System (Registered) Monitors\n\n"
         " %MISS   GETS NONREC   SLOW    REC TIER2 TIER3 %UTIL AVER-HTM  MON-NAME\n"
         "0\t0\t0\t0\t0\t0\t0\t0\t0\t[00007F70280D7680] MM_FreeEntrySi\n"
         "Java (Inflated) Monitors\t\t\t\n"
         "%MISS\tGETS\tNONREC\tSLOW\tREC\tTIER2\tTIER3\t%UTIL\tAVER_HT\tMON-NAME\n" +
         counts +
         "\t[00007F6F880027A8] SyncTask2@00 (Object)\n"
         "     0      1      1      0      0     0     0     0      735  java.lang.ref.Reference$Lock@10\n"
         "LEGEND:\t\t\n%MISS : 100 * SLOW / NONREC\nGETS : Lock Entries\n";
}

std::string merged_csv(int runs = 30) {
  std::string text = "X,%MISS,GETS,NONREC,SLOW,REC,TIER2,TIER3,%UTIL,AVER_HTM,_raw_spin_lock,THREADS\n";
  for (int run = 0; run < runs; ++run)
    text += fmt::format("{},{},{},10\n", run, counts_of_run(run, ","),
                        (run % 3 == 1 ? 400 : 100) + run * 13 % 90);
  return text;
}

class LocksCommand : public ::testing::Test {
 protected:
  std::string path(const std::string& name) const { return scratch_.path() / name; }
  std::string saved(const std::string& name, const std::string& text) const {
    write_file(path(name), text);
    return path(name);
  }
  static Output locks(Words words) {
    words.insert(words.begin(), "locks");
    return testing::run_patlab(words);
  }
  static Json json(Words words) {
    words.emplace_back("--json");
    const Output output = locks(words);
    EXPECT_EQ(output.err, "");
    return parse_json(output.out, "locks");
  }
  static std::string refusal(const Words& words) {
    const Output output = locks(words);
    EXPECT_EQ(output.exit.code, 2) << output.out;
    return output.err;
  }

  ScratchDir scratch_;
};

TEST_F(LocksCommand, TheShippedModelIsAccurateOnPointsThatItNeverSaw) {
  const Json held_out = json({"--score", shipped("locks-held-out.csv")});
  EXPECT_GE(held_out["accuracy"], 0.98);
  EXPECT_GE(held_out["near_boundaries"]["points"], 100);
  EXPECT_GE(json({"--score", shipped("locks-guest.csv")})["accuracy"], 0.95);
}

TEST_F(LocksCommand, TrainingGivesTheShippedModelWhateverTheOrderOfTheClusters) {
  const Json fit = json({"--train", shipped("locks-training.csv"), "--out", path("model")});
  EXPECT_GE(fit["points"], 2400);
  EXPECT_EQ(fit["rules"], read_json(shipped("locks.json"))["rules"]);
  const Json wanted = json({"--score", shipped("locks-held-out.csv")});
  std::set<std::string> orders;
  for (const char* seed : {"1", "2", "3", "4", "5"}) {
    json({"--train", shipped("locks-training.csv"), "--seed", seed, "--out", path("model")});
    orders.insert(read_json(path("model"))["clusters"].dump());
    const Json score = json({"--score", shipped("locks-held-out.csv"), "--model", path("model")});
    EXPECT_NEAR(score["accuracy_of_clusters"], wanted["accuracy_of_clusters"], 0.005);
  }
  EXPECT_GT(orders.size(), 1);
}

TEST_F(LocksCommand, AMergedCsvGetsAFitOfItsOwn) {
  const Json result = json({saved("runs.csv", merged_csv()), "--study"});
  for (int run = 0; run < 30; ++run) EXPECT_EQ(result["locks"].at(run)["class"], kClassOfRun[run % 3]) << run;
  EXPECT_THAT(result["fit"]["dropped"].dump(), HasSubstr("NONREC repeats GETS"));
  EXPECT_THAT(result["fit"]["dropped"].dump(), HasSubstr("%MISS is constant"));
  EXPECT_THAT(result["fit"]["dropped"].dump(), HasSubstr("SLOW goes with no other"));
  EXPECT_EQ(result["fit"]["rules"].size(), 3);
  EXPECT_EQ(result["fit"]["study"]["k_by_silhouette"], 3);
  EXPECT_THAT(result.dump(), ::testing::Not(HasSubstr("null")));
  EXPECT_THAT(locks({path("runs.csv"), "--study"}).out, HasSubstr("Split the lock"));

  const std::string typed =
      absl::StrReplaceAll(merged_csv(), {{",", "; "}, {"\n", "\r\n\r\n"}, {"GETS", "gets"}});
  EXPECT_EQ(json({saved("runs.csv", "\xEF\xBB\xBFOur runs, on Monday\r\n" + typed), "--study"}), result);
}

TEST_F(LocksCommand, ReadsTheJavaMonitorsOfJlmReports) {
  Words files;
  for (int run = 0; run < 15; ++run)
    files.push_back(saved(fmt::format("jlm{}.log", run), report(counts_of_run(run, "\t"))));
  const Json result = json(files);
  ASSERT_EQ(result["locks"].size(), 30);
  for (int run = 0; run < 15; ++run)
    EXPECT_EQ(result["locks"][2 * run]["class"], kClassOfRun[run % 3]) << run;
  EXPECT_EQ(result["locks"][1]["class"], "low");
  EXPECT_EQ(result["fit"]["points"], 15);
}

TEST_F(LocksCommand, OneReportGivesItsCountsAndAPlainClass) {
  const Json result = json({saved("jlm.log", report("100\t18\t18\t18\t0\t0\t0\t96\t2016737495"))});
  EXPECT_EQ(result["locks"][0]["name"], "[00007F6F880027A8] SyncTask2@00 (Object)");
  EXPECT_EQ(result["locks"][0]["metrics"]["AVER_HTM"], 2016737495);
  EXPECT_EQ(result["locks"][0]["class"], "long-hold");
  EXPECT_THAT(result["no_fit"].get<std::string>(), HasSubstr("too few points"));
  EXPECT_THAT(locks({path("jlm.log")}).out, HasSubstr("held for 96% of the time"));

  const Json spinning = json({saved("jlm.log", report("0 9000000 9000000 70 0 -2147483648 3000000 60 900"))});
  EXPECT_EQ(spinning["locks"][0]["metrics"]["TIER2"], 2147483648);
  EXPECT_EQ(spinning["locks"][0]["class"], "high-frequency");
  EXPECT_EQ(spinning["locks"][1]["class"], "low");
  EXPECT_EQ(json({saved("jlm.log", report("50 800 800 400 0 0 0 90 50000"))})["locks"][0]["class"],
            "unknown");
}

TEST_F(LocksCommand, RunsOfOneKindAreNotSplitIntoThree) {
  const auto classes = [&](int gets, int slow, int hold) {
    std::string text = "GETS,SLOW,TIER2,TIER3,%UTIL,AVER_HTM\n";
    for (int run = 1; run < 20; ++run)
      text += fmt::format("{},{},{},0,95,{}\n", gets * run, slow * run, run * 37 % 50, hold / run);
    const Json result = json({saved("runs.csv", text)});
    std::set<std::string> found;
    for (const Json& lock : result["locks"]) found.insert(lock["class"].get<std::string>());
    return found;
  };
  EXPECT_THAT(classes(18, 18, 2'000'000'000), ::testing::ElementsAre("long-hold"));
  EXPECT_THAT(classes(1'000'000, 300'000, 3000), ::testing::ElementsAre("high-frequency"));
  EXPECT_THAT(classes(1000, 900, 900'000), ::testing::Not(::testing::Contains("low")));
  EXPECT_THAT(classes(1'000'000, 1000, 3000), ::testing::Not(::testing::Contains("long-hold")));
}

TEST_F(LocksCommand, ReadsScaledTablesAndTitlesThatNameTheSection) {
  for (const double shift : {0.0, -0.5}) {
    std::string text = "Java Inflated Monitors\nGETS,SLOW,TIER2,TIER3,X.UTIL,AVER_HTM\n";
    for (int run = 0; run < 30; ++run) {
      const auto scaled = [&](bool high) { return shift + (high ? 0.9 : 0) + run * 7 % 10 / 100.0; };
      text +=
          fmt::format("{},0,{},0,0,{}\n", scaled(run % 3 != 0), scaled(run % 3 == 1), scaled(run % 3 == 0));
    }
    const Json result = json({saved("scaled.csv", text)});
    for (int run = 0; run < 30; ++run)
      EXPECT_EQ(result["locks"].at(run)["class"], kClassOfRun[run % 3]) << run;
  }
  const Json two = json({path("scaled.csv"), "--top", "2"});
  EXPECT_EQ(two["locks"].size(), 2);
  EXPECT_EQ(two["left_out"], 28);
}

TEST_F(LocksCommand, AThreadNamedLikeAColumnDoesNotMakeATraceAReport) {
  const std::string trace =
      "# tracer: nop\n  tier2-12 [000] .... 1.000000: sched_waking: comm=a pid=3 prio=120 target_cpu=000\n";
  EXPECT_THAT(refusal({saved("trace.txt", trace)}), HasSubstr("neither lock events nor futex calls"));
}

TEST_F(LocksCommand, DataThatAllowsNoFitIsRefused) {
  const auto of_csv = [&](const std::string& text) { return refusal({saved("bad.csv", text)}); };
  const auto rows = [](const auto& row) {
    std::string text = "GETS,SLOW,TIER2,TIER3,AVER_HTM\n";
    for (int i = 0; i < 20; ++i) text += row(i) + "\n";
    return text;
  };
  EXPECT_THAT(of_csv(merged_csv(5)), HasSubstr("bad.csv: too few points"));
  EXPECT_THAT(of_csv(merged_csv(0)), HasSubstr("no Java monitor"));
  EXPECT_THAT(of_csv(""), HasSubstr("no heading"));
  EXPECT_THAT(of_csv("GETS,SLOW,TIER2,TIER3\n1,2,3,4\n"),
              HasSubstr("bad.csv:1: the column AVER_HTM is missing"));
  EXPECT_THAT(of_csv(rows([](int) { return std::string("1,2,3,4,5"); })), HasSubstr("GETS is constant"));
  EXPECT_THAT(of_csv(rows([](int i) { return fmt::format("{},2,{},4,5", i, i % 3); })),
              HasSubstr("AVER_HTM is constant"));
  EXPECT_THAT(of_csv(rows([](int i) { return fmt::format("1,2,3,{},nan", i); })),
              HasSubstr("bad.csv:2: AVER_HTM is 'nan'"));
  EXPECT_THAT(of_csv(rows([](int i) { return fmt::format("9000,2,{},4,5", 1 - i); })),
              HasSubstr("bad.csv row 3: TIER2 is -1"));
  EXPECT_THAT(of_csv(rows([](int i) { return fmt::format("9.235,2,{},4,81.247", i); })),
              HasSubstr("points between the thousands"));
  const std::string whole = report("");
  EXPECT_THAT(refusal({saved("jlm.log", whole.substr(0, whole.find("Java")))}), HasSubstr("no Java monitor"));
  EXPECT_THAT(of_csv(merged_csv() + "1,2\n"), HasSubstr("bad.csv:32: expected 12 cells"));
  EXPECT_THAT(refusal({saved("jlm.log", report("1\t2\t3"))}), HasSubstr("jlm.log:7: expected 10 cells"));
  EXPECT_THAT(refusal({"--train", saved("runs.csv", merged_csv())}),
              HasSubstr("the column format is missing"));
}

TEST_F(LocksCommand, RefusesATraceWithoutLocksAndADamagedModel) {
  testing::write_ctf({}, path("trace"));
  EXPECT_THAT(refusal({path("trace")}), HasSubstr("neither lock events nor futex calls were recorded"));
  EXPECT_THAT(refusal({}), HasSubstr("takes one of"));
  Json model = read_json(shipped("locks.json"));
  model["centroids"].erase(0);
  EXPECT_THAT(refusal({path("trace"), "--model", saved("model", model.dump())}),
              HasSubstr("model: centroids has the wrong number"));
}

}  // namespace
}  // namespace patlab::cli
