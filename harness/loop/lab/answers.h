#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>

#include "loop/lab/key.h"

namespace patlab::loop::lab {

struct Answer {
  std::string pattern;  // Both as typed.
  std::string culprit;

  bool operator==(const Answer&) const = default;
};

// By student and trace, both counted from 0.
using Answers = std::map<std::size_t, std::map<std::size_t, Answer>>;

// The CSV file that a student fills in.
std::string blank_answers(const Key& key, std::size_t student);

// One student's answers, or many. Throws with the file and the line.
Answers read_answers(const std::filesystem::path& file, const Key& key);

}  // namespace patlab::loop::lab
