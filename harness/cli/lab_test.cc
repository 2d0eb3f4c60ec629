#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstring>
#include <set>

#include "base/json.h"
#include "testing/paths.h"
#include "testing/program.h"
#include "trace/archive.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Not;
using testing::run_patlab;
using Words = std::vector<std::string>;
using Files = std::map<std::string, std::string>;

// Every file below the folder by its path, with archives unpacked.
Files contents_of(const fs::path& folder) {
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    const std::string name = entry.path().lexically_relative(folder), bytes = read_file(entry.path());
    if (!trace::is_archive(bytes)) {
      files[name] = bytes;
      continue;
    }
    const ScratchDir scratch;
    trace::unpack_archive(entry.path(), scratch.path());
    for (auto& [inner, content] : contents_of(scratch.path()))
      files[fs::path(name) / inner] = std::move(content);
  }
  return files;
}

std::set<std::string> found_in(const Files& files, const std::set<std::string>& secrets) {
  std::set<std::string> found;
  const auto has = [](const std::string& text, const std::string& part) {
    for (const char* at = text.data();; ++at) {
      at = static_cast<const char*>(memmem(at, text.data() + text.size() - at, part.data(), part.size()));
      if (at == nullptr) return false;
      // task-123 is not in task-12345.
      if (std::isdigit(part.back()) == 0 || std::isdigit(static_cast<unsigned char>(at[part.size()])) == 0)
        return true;
    }
  };
  for (const auto& [name, bytes] : files) {
    for (const std::string& secret : secrets) {
      if (has(name, secret) || has(bytes, secret)) found.insert(secret);
    }
  }
  return found;
}

class Lab : public ::testing::Test {
 protected:
  Json make(Words arguments, const char* folder = "lab") const {
    arguments.insert(arguments.begin(), {"lab", "--out", at(folder)});
    const Output output = run_patlab(arguments);
    EXPECT_TRUE(output.exit.ok()) << output.err;
    return read_json(at(folder) / "key.json");
  }
  fs::path at(const std::string& name) const { return scratch_.path() / name; }

  // The run as the corpus has it, with its symbols and its label.
  Files original(const std::string& run) const {
    const fs::path corpus = testing::source_dir() / "traces";
    const ScratchDir scratch;
    fs::copy(corpus / (run + ".json"), scratch.path());
    fs::copy(corpus / (run + ".tar.zst"), scratch.path());
    const Json label = read_json(corpus / (run + ".json"));
    for (const std::string shared : label["shared"])
      fs::copy(corpus / "shared" / (shared + ".tar.zst"), scratch.path());
    return contents_of(scratch.path());
  }

 private:
  ScratchDir scratch_;
};

TEST_F(Lab, NothingInAKitGivesAwayAnAnswer) {
  const Json list = parse_json(testing::run_patlab({"list", "--json"}).out, "list");
  const std::string one_of_each = std::to_string(list.at("patterns").size());
  const Json key = make({"--faulty", one_of_each, "--healthy", "4", "--seed", "3"});
  Files kit = contents_of(at("lab/students/student-1"));

  // The inducers' modules, tools, functions and variables, and what the labels say.
  const std::set<std::string> of_inducers{"patlab_lock",  "patlab_pages", "null_blk",     "netem",
                                          "/usr/sbin/tc", "workloads",    "make_record",  "follow_links",
                                          "tally_values", "take_turn",    "journal_gate", "patlab/work",
                                          "induced",      "near-miss",    "\"control\""};
  std::set<std::string> secrets = of_inducers, patterns, in_originals;
  for (const fs::path& source : fs::directory_iterator(testing::source_dir() / "kmod")) {
    if (source.extension() == ".c") secrets.insert(source.stem());
  }
  for (const Json& solution : key["students"][0]["traces"]) {
    const std::string run = solution["run"];
    const Json truth = read_json(testing::source_dir() / "traces" / (run + ".json"))["truth"];
    secrets.insert({fs::path(run).filename(), solution["about"]});
    patterns.insert(truth["pattern"]);
    for (const Json& culprit : truth["culprits"]) {
      for (const char* name : {"comm", "name", "address", "local"}) {
        if (culprit.value(name, "").size() > 6) secrets.insert(culprit[name]);
      }
    }
    in_originals.merge(found_in(original(run), of_inducers));
  }
  EXPECT_THAT(in_originals,
              IsSupersetOf({"patlab_lock", "null_blk", "netem", "make_record", "follow_links", "induced"}));
  EXPECT_THAT(found_in(kit, secrets), IsEmpty());

  // The worksheet lists every pattern, and names no culprit.
  const std::string worksheet = kit.extract("worksheet.html").mapped();
  EXPECT_EQ(found_in({{"", worksheet}}, patterns), patterns);
  EXPECT_THAT(worksheet,
              ::testing::ContainsRegex("<td>memory-leak</td>\\s*<td>[^<]*</td>\\s*<td>a call site<"));
  for (const char* name : {"task-", "fn_", "var_", "0x"}) EXPECT_THAT(worksheet, Not(HasSubstr(name)));
  for (const std::string& pattern : std::set(patterns)) {
    // The kernel's own oom_kill_process is in every trace's list of symbols.
    if (pattern != "oom-kill") patterns.insert(absl::StrReplaceAll(pattern, {{"-", "_"}}));
  }
  EXPECT_THAT(found_in(kit, patterns), IsEmpty());

  // What describes a trace is the same for all, but for the order of symbols and their new names.
  std::map<std::string, std::set<std::string>> versions;
  for (const auto& [path, bytes] : kit) {
    const std::size_t archive = path.find(".zip/");
    if (archive == std::string::npos) continue;
    const std::string name = path.substr(path.find('/', archive + 5));
    if (name.ends_with("metadata") || name.ends_with(".json")) versions[name].insert(bytes);
    if (name.starts_with("/symbols/")) versions[name].insert(std::to_string(bytes.size()));
  }
  EXPECT_GE(versions.size(), 7U);
  for (const auto& [name, all] : versions) EXPECT_EQ(all.size(), 1U) << name;
}

TEST_F(Lab, TheDetectorsAnswersGetFullMarks) {
  make({"priority-inversion", "cache-misses", "--students", "2"});
  const fs::path kit = at("lab/students/student-2");
  std::string answers = "student,trace,pattern,culprit\n";
  for (const std::string trace : {"trace-1", "trace-2", "trace-3"}) {
    EXPECT_THAT(read_file(kit / (trace + ".html")), ::testing::StartsWith("<!"));
    const Json findings =
        parse_json(run_patlab({"detect", "--json", kit / (trace + ".zip")}).out, trace)["findings"];
    const Json culprit = findings.empty() ? Json::object() : findings[0]["culprits"][0];
    answers += fmt::format("student-2,{},{},{}\n", trace,
                           findings.empty() ? "none" : findings[0].value("pattern", ""),
                           culprit.value("comm", culprit.value("name", "")));
  }
  write_file(kit / "answers.csv", answers);
  const Output output = run_patlab({"lab", "grade", at("lab"), "--json"});
  ASSERT_TRUE(output.exit.ok()) << output.err;
  const Json grades = parse_json(output.out, "grades");
  EXPECT_EQ(grades["missing"], Json{"student-1"});
  EXPECT_EQ(grades["students"][0]["points"], 6) << answers << output.out;
}

TEST_F(Lab, ASeedGivesTheSameLabAndNoSeedAnother) {
  const Json key = make({"long-sleep"});
  make({"long-sleep", "--seed", key["seed"].dump()}, "same");
  EXPECT_TRUE(contents_of(at("same")) == contents_of(at("lab")));
  EXPECT_NE(make({"long-sleep"}, "other")["students"], key["students"]);
}

TEST_F(Lab, AStudentsWordsStayText) {
  make({"long-sleep"});
  write_file(at("answers.csv"), "trace,pattern,culprit\n1,\"</script><b>\"\"&\x1b[2J\",=1+1\n");
  const Output text = run_patlab({"lab", "grade", at("lab"), at("answers.csv")});
  EXPECT_THAT(text.out, HasSubstr("'</script><b>\"&\\x1b[2J' names no pattern"));
  const Output csv = run_patlab({"lab", "grade", at("lab/key.json"), at("answers.csv"), "--csv"});
  EXPECT_THAT(csv.out, HasSubstr("student-1,trace-1,\"</script><b>\"\"&\\x1b[2J\",\"'=1+1\",0,"));
}

TEST_F(Lab, RefusesBadRequests) {
  const auto error_of = [](Words arguments) {
    arguments.insert(arguments.begin(), "lab");
    const Output output = run_patlab(arguments);
    EXPECT_EQ(output.exit.code, 2);
    return output.err;
  };
  write_file(at("mine"), "{\"format\": 1}");
  EXPECT_THAT(error_of({"oom-kil"}), HasSubstr("did you mean 'oom-kill'"));
  EXPECT_THAT(error_of({"--students", "0"}), HasSubstr("from 1 to 500"));
  EXPECT_THAT(error_of({"--out", at("")}), HasSubstr("not empty"));
  EXPECT_THAT(error_of({"grade", at("mine")}), HasSubstr("mine: not the key of a lab"));
}

}  // namespace
}  // namespace patlab::cli
