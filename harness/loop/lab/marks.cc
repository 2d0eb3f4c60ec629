#include "loop/lab/marks.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/spelling.h"
#include "detect/pattern.h"

namespace patlab::loop::lab {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 6> kWordsForHealthy{"no", "ok", "okay", "normal", "fine", "clean"};
// These may go on, as in "healthy, just busy".
constexpr std::array<std::string_view, 7> kOpeningsForHealthy{"none",      "healthy", "nothing", "nopattern",
                                                              "noproblem", "nofault", "noissue"};

constexpr std::array<std::string_view, 7> kDenials{"not", "no", "isnt", "never", "neither", "nor", "without"};

std::string letters_of(std::string text) {
  std::erase_if(text, [](unsigned char c) { return !absl::ascii_isalnum(c); });
  return absl::AsciiStrToLower(text);
}

// A denial reaches to the end of its clause, or to a "but".
std::string without_denials(const std::string& typed) {
  std::string kept;
  for (const auto clause : absl::StrSplit(typed, absl::ByAnyChar(",;:.()"))) {
    bool denied = false;
    for (const auto written : absl::StrSplit(clause, absl::ByAnyChar(" -_"))) {
      const std::string word = letters_of(std::string(written));
      denied = word != "but" && (denied || std::ranges::count(kDenials, word) > 0);
      if (!denied) kept += word;
    }
  }
  return kept;
}

// The patterns that the words may mean: one that they hold, one that they misspell, or one that holds them.
std::vector<std::string> patterns_meant(const std::string& typed) {
  constexpr std::size_t kLettersForATypo = 5, kShortestPart = 3, kLongestEnding = 4;
  const std::string all = letters_of(typed), words = without_denials(typed);
  if (std::ranges::count(kWordsForHealthy, all) > 0) return {std::string(kHealthy)};
  std::array<std::vector<std::string>, 3> meant;
  for (const std::string& pattern : detect::pattern_names()) {
    const std::string name = letters_of(pattern);
    if (words.find(name) != std::string::npos) meant[0].push_back(pattern);
    // It may have another ending, as "TCP retransmission" has.
    if (words.size() <= name.size() + kLongestEnding &&
        std::min(edit_distance(words, name), edit_distance(words.substr(0, name.size()), name)) <=
            name.size() / kLettersForATypo)
      meant[1].push_back(pattern);
    if (words.size() >= kShortestPart && name.find(words) != std::string::npos) meant[2].push_back(pattern);
  }
  const auto best = std::ranges::find_if(meant, [](const auto& names) { return !names.empty(); });
  std::vector<std::string> names = best == meant.end() ? std::vector<std::string>() : *best;
  if (std::ranges::any_of(kOpeningsForHealthy, [&](auto opening) { return all.starts_with(opening); }))
    names.emplace_back(kHealthy);
  return names;
}

// A list of everyone earns nothing. What is of another sort than the culprit is taken for a remark.
std::string culprit_fault(const Clues& named, const Solution& solution) {
  const auto is_rival = [&](const std::string& clue) {
    if (!sort_of(clue) || solution.accepted.contains(clue) || solution.tolerated.contains(clue)) return false;
    // The name of a table of locks, without a place in it.
    if (std::ranges::any_of(solution.accepted,
                            [&](const auto& right) { return right.starts_with(clue + '+'); }))
      return false;
    return std::ranges::count(solution.accepted, sort_of(clue), sort_of) > 0;
  };
  if (std::ranges::none_of(named, [&](const std::string& clue) { return solution.accepted.contains(clue); }))
    return "the culprit is " + describe(solution.culprits);
  const auto rival = std::ranges::find_if(named, is_rival);
  return rival == named.end() ? "" : fmt::format("also blames {}, which is innocent", *rival);
}

std::set<fs::path> files_in(const std::vector<fs::path>& paths) {
  std::set<fs::path> files;
  for (const fs::path& path : paths) {
    if (!fs::is_directory(path)) {
      files.insert(path.lexically_normal());
      continue;
    }
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      const std::string name = absl::AsciiStrToLower(entry.path().filename().string());
      if (entry.is_regular_file() && name.ends_with(".csv") && !name.starts_with('.'))
        files.insert(entry.path().lexically_normal());
    }
  }
  if (files.empty()) fail("{}: no CSV file in this folder or below it", paths.front().string());
  return files;
}

}  // namespace

Mark mark(const Answer& answer, const Solution& solution) {
  if (answer == Answer{}) return {.note = "no answer"};
  const std::vector<std::string> meant = patterns_meant(answer.pattern);
  const auto is_right = [&](const std::string& pattern) {
    return pattern == solution.pattern || std::ranges::count(solution.also_right, pattern) > 0;
  };
  Mark result{.answer = answer, .pattern = !meant.empty() && std::ranges::all_of(meant, is_right)};
  const bool healthy = solution.pattern == kHealthy;
  if (!result.pattern) {
    if (meant.size() != 1 && !answer.pattern.empty())
      result.note = fmt::format("'{:.60}' names {}; ", answer.pattern,
                                meant.empty() ? "no pattern" : "several patterns");
    result.note += healthy ? "the trace is healthy" : "the pattern is " + solution.pattern;
  }
  const Clues named = clues_in(answer.culprit);
  const std::string fault = !healthy                           ? culprit_fault(named, solution)
                            : result.pattern && !named.empty() ? "nobody is to blame"
                                                               : "";
  result.culprit = fault.empty() && (!healthy || result.pattern);
  result.note += result.note.empty() || fault.empty() ? fault : "; " + fault;
  return result;
}

int MarkedSheet::points() const {
  int sum = 0;
  for (const Mark& each : marks) sum += each.points();
  return sum;
}

Grades grade(const Key& key, const std::vector<fs::path>& paths) {
  Grades grades;
  std::map<std::size_t, std::vector<MarkedSheet>> by_student;
  for (const fs::path& file : files_in(paths)) {
    try {
      for (auto& [student, answers] : read_answers(file, key)) {
        MarkedSheet sheet{student_name(student, key.students.size()), file};
        for (const Solution& solution : key.students[student])
          sheet.marks.push_back(mark(answers[sheet.marks.size()], solution));
        const bool blank =
            std::ranges::count(sheet.marks, Answer{}, &Mark::answer) == std::ssize(sheet.marks);
        if (!blank) by_student[student].push_back(std::move(sheet));
      }
    } catch (const Error& error) {
      grades.problems.emplace_back(error.what());
    }
  }
  for (std::size_t student = 0; student < key.students.size(); ++student) {
    const std::vector<MarkedSheet>& sheets = by_student[student];
    if (sheets.size() == 1) {
      grades.sheets.push_back(sheets.front());
      continue;
    }
    grades.missing.push_back(student_name(student, key.students.size()));
    if (sheets.empty()) continue;
    grades.problems.push_back(fmt::format("{} and {} both hold answers of {}; name only one",
                                          sheets[0].file.string(), sheets[1].file.string(),
                                          sheets[0].student));
  }
  return grades;
}

}  // namespace patlab::loop::lab
