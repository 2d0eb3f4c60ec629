#include "loop/lab/answers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "logic/csv_rows.h"

namespace patlab::loop::lab {
namespace {

constexpr std::size_t kLargestFile = std::size_t{4} << 20;
constexpr auto kNowhere = std::string::npos;

enum Column { kStudent, kTrace, kPattern, kCulprit };
constexpr std::array kHeadings{"student", "trace", "pattern", "culprit"};

// The 7 of "student-07" or "Trace 7"; 0 without one.
std::size_t number_in(const std::string& text) {
  return std::strtoul(text.c_str() + std::min(text.find_first_of("0123456789"), text.size()), nullptr, 10);
}

// A person's own name with a digit in it must not pass for another's kit.
std::size_t student_in(const std::string& cell) {
  std::string letters = absl::AsciiStrToLower(cell);
  std::erase_if(letters, [](unsigned char c) { return !absl::ascii_isalpha(c); });
  return std::string_view(kHeadings[kStudent]).starts_with(letters) ? number_in(cell) : 0;
}

// Where the line with the headings begins. A title may name them too, so the last before the first answer
// wins.
std::size_t find_headings(const std::string& text) {
  const std::string lower = absl::AsciiStrToLower(text);
  std::size_t found = kNowhere;
  for (std::size_t begin = 0; begin < lower.size();) {
    const std::size_t end = std::min(lower.find_first_of("\r\n", begin), lower.size());
    const std::string_view line = std::string_view(lower).substr(begin, end - begin);
    if (std::ranges::all_of(std::span(kHeadings).subspan(kTrace),
                            [&](auto word) { return line.find(word) != kNowhere; })) {
      found = begin;
    } else if (found != kNowhere && line.find_first_of("0123456789") != kNowhere) {
      break;
    }
    begin = end + 1;
  }
  return found;
}

class Sheet {
 public:
  Sheet(const std::filesystem::path& file, const Key& key)
      : key_(key), rows_(file, [this](std::span<const std::string> cells) { on_row(cells); }) {
    const std::string path = absl::AsciiStrToLower(file.string());
    if (const std::size_t at = path.rfind("student"); at != kNowhere)
      student_ = number_in(path.substr(at, path.find('/', at) - at));
    if (key.students.size() == 1) student_ = 1;
  }

  Answers read(const std::string& text, std::size_t headings) {
    rows_.add(std::string(
        std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(headings), '\n'), '\n'));
    rows_.add(std::string_view(text).substr(headings));
    rows_.finish();
    return answers_;
  }

 private:
  void read_headings(std::span<const std::string> cells) {
    for (std::size_t column = 0; column < kHeadings.size(); ++column) {
      const auto found = std::ranges::find_if(cells, [&](const std::string& cell) {
        const std::string lower = absl::AsciiStrToLower(cell);
        return std::string_view(lower)
            .substr(std::min(lower.find_first_not_of(" #*\xc2\xa0"), lower.size()))
            .starts_with(kHeadings[column]);
      });
      if (found == cells.end() && column != kStudent)
        rows_.reject(
            fmt::format("no column '{}'; separate columns by commas, semicolons or tabs", kHeadings[column]));
      columns_[column] = found == cells.end() ? kNowhere : found - cells.begin();
    }
    headings_.assign(cells.begin(), cells.end());
  }

  void on_row(std::span<const std::string> cells) {
    if (headings_.empty()) return read_headings(cells);
    const auto cell = [&](Column column) {
      return columns_[column] < cells.size() ? cells[columns_[column]] : "";
    };
    Answer answer{cell(kPattern), cell(kCulprit)};
    if (answer.culprit == headings_[columns_[kCulprit]]) return;  // Files that were joined.
    // Several culprits, typed with commas and no quotes.
    if (columns_[kCulprit] + 1 == headings_.size() && cells.size() > headings_.size()) {
      for (const std::string& more : cells.subspan(headings_.size()))
        answer.culprit.append(more.empty() ? "" : ",").append(more);
    }
    if (answer == Answer{} && number_in(cell(kTrace)) == 0) return;
    if (!cell(kStudent).empty()) student_ = key_.students.size() == 1 ? 1 : student_in(cell(kStudent));
    if (student_ == 0 || student_ > key_.students.size()) {
      rows_.reject(fmt::format("the student '{}' is not one of {} to {}; fill in that column as in the kit",
                               cell(kStudent), student_name(0, key_.students.size()),
                               student_name(key_.students.size() - 1, key_.students.size())));
    }
    const std::size_t trace = number_in(cell(kTrace)), traces = key_.students[student_ - 1].size();
    if (trace == 0 || trace > traces)
      rows_.reject(fmt::format("the trace '{}' is not one of trace-1 to trace-{}", cell(kTrace), traces));
    Answer& kept = answers_[student_ - 1][trace - 1];
    if (answer == Answer{}) return;
    if (kept != Answer{} && kept != answer)
      rows_.reject(fmt::format("a second, different answer for trace-{}", trace));
    kept = answer;
  }

  const Key& key_;
  logic::CsvRows rows_;
  std::vector<std::string> headings_;
  std::array<std::size_t, kHeadings.size()> columns_{};
  std::size_t student_ = 0;  // That of the row before, or else of the file's path.
  Answers answers_;
};

}  // namespace

std::string blank_answers(const Key& key, std::size_t student) {
  std::string text = absl::StrJoin(kHeadings, ",") + '\n';
  for (std::size_t trace = 0; trace < key.students[student].size(); ++trace)
    text += fmt::format("{},{},,\n", student_name(student, key.students.size()), trace_name(trace));
  return text;
}

Answers read_answers(const std::filesystem::path& file, const Key& key) {
  const std::string text = read_file(file, kLargestFile);
  if (text.starts_with("PK\x03\x04"))
    fail("{}: a workbook or an archive; save the answers as CSV", file.string());
  if (text.find('\0') != kNowhere) fail("{}: UTF-16, or not text; save it as CSV in UTF-8", file.string());
  const std::size_t headings = find_headings(text);
  if (headings == kNowhere) fail("{}: no line has the headings trace, pattern and culprit", file.string());
  Answers answers = Sheet(file, key).read(text, headings);
  if (answers.empty()) fail("{}: no row follows the headings", file.string());
  return answers;
}

}  // namespace patlab::loop::lab
