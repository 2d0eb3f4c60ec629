#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "loop/lab/answers.h"

namespace patlab::loop::lab {

// A point for the pattern, and one for the culprit.
struct Mark {
  static constexpr int kMost = 2;

  Answer answer;
  bool pattern = false;
  bool culprit = false;
  std::string note;  // Why a point was not given.

  int points() const { return static_cast<int>(pattern) + static_cast<int>(culprit); }
};

Mark mark(const Answer& answer, const Solution& solution);

struct MarkedSheet {
  std::string student;
  std::filesystem::path file;
  std::vector<Mark> marks;  // By trace.

  int points() const;
  int most() const { return Mark::kMost * static_cast<int>(marks.size()); }
};

struct Grades {
  std::vector<MarkedSheet> sheets;
  std::vector<std::string> missing;   // Students without a sheet.
  std::vector<std::string> problems;  // Why a file was not marked.
};

// A folder stands for every CSV file below it. One bad file does not stop the others.
Grades grade(const Key& key, const std::vector<std::filesystem::path>& paths);

}  // namespace patlab::loop::lab
