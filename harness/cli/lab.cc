#include "report/lab.h"

#include <algorithm>
#include <mutex>
#include <random>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/corpus_options.h"
#include "cli/event_writer.h"
#include "cli/option_tools.h"
#include "cli/output_folder.h"
#include "detect/pattern.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;
namespace lab = loop::lab;

constexpr std::int64_t kMostStudents = 500, kMostTraces = 50, kFaultyOfAllPatterns = 4;

std::string grades_csv(const lab::Grades& grades) {
  std::string text = "student,trace,pattern,culprit,points,student_points,out_of,note\n";
  for (const lab::MarkedSheet& sheet : grades.sheets) {
    for (std::size_t i = 0; i < sheet.marks.size(); ++i) {
      const lab::Mark& mark = sheet.marks[i];
      text += fmt::format("{},{},{},{},{},{},{},{}\n", sheet.student, lab::trace_name(i),
                          csv_cell(mark.answer.pattern), csv_cell(mark.answer.culprit), mark.points(),
                          sheet.points(), sheet.most(), csv_cell(mark.note));
    }
  }
  return text;
}

class Lab final : public Command {
 public:
  Options options() override {
    return {
        {"PATTERN", &words_,
         "The patterns (default: all). Or: grade LAB [ANSWERS...], to mark CSV files or folders of them",
         "NAME"},
        {"--students", &students_, "How many kits, each with other culprits (default 1)", "N"},
        {"--faulty", &faulty_,
         "Traces with a pattern in each kit (default: one for each pattern named, or 4)", "N"},
        {"--healthy", &healthy_, "Healthy traces in each kit (default: one for each three faulty ones)", "N"},
        {"--hints", &hints_, "Hints for each trace, from 0 to 3 (default 3)", "N"},
        {"--seed", &seed_, "Make the same lab again (default: a new one)", "N"},
        {"--corpus", &corpus_.folder, "Take the runs from this corpus", "DIR"},
        {"--out", &out_, "A new or empty folder (default runs/lab-DATE-TIME)", "DIR"},
        {"--csv", &csv_, "For grade: print CSV, with a row for each answer"},
        json_option(json_)};
  }

  int run() override { return !words_.empty() && words_.front() == "grade" ? grade() : make(); }

 private:
  lab::Design design() const {
    lab::Design design;
    design.students = in_range(students_.value_or(1), 1, kMostStudents, "--students");
    for (const std::string& word : words_) {
      if (std::ranges::count(design.patterns, word) == 0)
        design.patterns.emplace_back(detect::find_pattern(word).name);
    }
    const std::int64_t faulty =
        faulty_.value_or(words_.empty() ? kFaultyOfAllPatterns : std::ssize(design.patterns));
    design.faulty = in_range(faulty, 1, kMostTraces, "--faulty");
    design.healthy = in_range(healthy_.value_or((faulty + 2) / 3), 0, kMostTraces, "--healthy");
    // Too large to guess, and small enough for any reader of JSON.
    constexpr std::int64_t kLargestSeed = (std::int64_t{1} << 53) - 1;
    std::random_device entropy;
    design.seed =
        in_range(seed_.value_or(std::uniform_int_distribution<std::int64_t>(0, kLargestSeed)(entropy)), 0,
                 kLargestSeed, "--seed");
    return design;
  }

  int make() const {
    if (csv_) fail("--csv is for `patlab lab grade`");
    const lab::Design wanted = design();
    const auto hints =
        static_cast<int>(in_range(hints_.value_or(report::kMostHints), 0, report::kMostHints, "--hints"));
    const judge::Corpus corpus = corpus_.open();
    const judge::Oracles oracles;
    const OutputFolder folder(out_, "lab");
    const lab::Lab exercises(corpus, oracles, wanted);

    ScratchDir scratch(fs::absolute(folder.path()).parent_path());
    const std::size_t traces = wanted.faulty + wanted.healthy;
    report::Progress progress;
    std::mutex mutex;
    std::size_t done = 0;
    report::write_lab(exercises, hints, scratch.path(), [&] {
      const std::scoped_lock lock(mutex);
      progress.status(fmt::format("{} of {} traces", ++done, wanted.students * traces));
    });
    progress.clear();
    scratch.rename_to(folder.path());

    const std::string out = folder.path();
    print(json_ ? json_document({{"out", out},
                                 {"students", wanted.students},
                                 {"faulty", wanted.faulty},
                                 {"healthy", wanted.healthy},
                                 {"seed", wanted.seed}})
                : fmt::format(
                      "Made {0} kit{1} of {2} faulty and {3} healthy traces.\n"
                      "  Hand out  a folder of {4}/students/ to each student, who starts at worksheet.html\n"
                      "  Keep      {4}/key.html and key.json\n"
                      "  Mark      patlab lab grade {5} ANSWERS...\n",
                      wanted.students, wanted.students == 1 ? "" : "s", wanted.faulty, wanted.healthy,
                      printable(out), printable(shell_quote(out))));
    return kDone;
  }

  int grade() const {
    if (words_.size() < 2)
      fail("usage: patlab lab grade LAB [ANSWERS...]; LAB is the lab's folder, or its key.json");
    if (students_ || faulty_ || healthy_ || hints_ || seed_ || !out_.empty() || !corpus_.folder.empty() ||
        (csv_ && json_))
      fail("`patlab lab grade` takes only --csv or --json");
    const fs::path key = fs::is_directory(words_[1]) ? fs::path(words_[1]) / "key.json" : fs::path(words_[1]);
    std::vector<fs::path> answers(words_.begin() + 2, words_.end());
    if (answers.empty()) answers.push_back(key.parent_path() / "students");
    const lab::Grades grades = lab::grade(lab::read_key(key), answers);
    print(json_  ? json_document(report::grades_json(grades))
          : csv_ ? grades_csv(grades)
                 : report::grades_text(grades));
    for (const std::string& problem : grades.problems) fmt::print(stderr, "patlab: {}\n", printable(problem));
    return grades.problems.empty() ? kDone : kBadInput;
  }

  std::vector<std::string> words_;
  std::optional<std::int64_t> students_, faulty_, healthy_, hints_, seed_;
  CorpusOptions corpus_;
  std::string out_;
  bool csv_ = false;
  bool json_ = false;
};

const Registration<Lab> kLab("lab", "Make a class's kits of blind traces; `lab grade` marks the answers");

}  // namespace
}  // namespace patlab::cli
