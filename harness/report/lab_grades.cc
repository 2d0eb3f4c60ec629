#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/table.h"
#include "report/lab.h"

namespace patlab::report {

namespace lab = loop::lab;

std::string grades_text(const lab::Grades& grades) {
  Table table({"STUDENT", ">POINTS", "TRACE", "LOST BECAUSE"});
  for (const lab::MarkedSheet& sheet : grades.sheets) {
    std::vector<std::string> row{sheet.student, fmt::format("{}/{}", sheet.points(), sheet.most()), "", ""};
    for (std::size_t i = 0; i < sheet.marks.size(); ++i) {
      if (sheet.marks[i].points() == lab::Mark::kMost) continue;
      table.add({row[0], row[1], lab::trace_name(i), sheet.marks[i].note});
      row = {"", ""};
    }
    if (!row[0].empty()) table.add(row);
  }
  std::string text = grades.sheets.empty() ? "" : table.text();
  if (grades.missing.empty()) return text;
  constexpr std::size_t kShown = 5;
  const auto shown = std::span(grades.missing).first(std::min(grades.missing.size(), kShown));
  text += fmt::format("Not marked: {}", fmt::join(shown, ", "));
  text += shown.size() < grades.missing.size() ? fmt::format(" and {} more\n", grades.missing.size() - kShown)
                                               : "\n";
  return text;
}

Json grades_json(const lab::Grades& grades) {
  Json students = Json::array();
  for (const lab::MarkedSheet& sheet : grades.sheets) {
    Json traces = Json::array();
    for (const lab::Mark& mark : sheet.marks) {
      traces.push_back({{"trace", lab::trace_name(traces.size())},
                        {"pattern_right", mark.pattern},
                        {"culprit_right", mark.culprit},
                        {"note", mark.note}});
    }
    students.push_back({{"student", sheet.student},
                        {"points", sheet.points()},
                        {"out_of", sheet.most()},
                        {"traces", traces}});
  }
  return {{"students", students}, {"missing", grades.missing}, {"problems", grades.problems}};
}

}  // namespace patlab::report
