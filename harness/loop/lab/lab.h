#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "judge/corpus.h"
#include "loop/lab/disguise.h"
#include "loop/lab/key.h"

namespace patlab::loop::lab {

struct Design {
  std::vector<std::string> patterns;
  std::size_t students = 1;
  std::size_t faulty = 1;  // Traces for each student.
  std::size_t healthy = 1;
  std::uint64_t seed = 0;
};

// All that a worksheet knows of a trace. A healthy one has the hints of the pattern that it is the control
// of.
struct Hints {
  struct Suspect {
    std::string pattern;
    Party::Kind culprit;
  };
  // Where the work begins, and the middle of the case, from the first event. None for counter totals.
  std::optional<Span> moments;
  std::vector<Suspect> suspects;  // The pattern and two others, by name.
};

// What the corpus blames for each pattern, whether or not the lab has it.
using CulpritKinds = std::map<std::string, std::set<Party::Kind>>;

// Who gets which run, in which disguise.
class Lab {
 public:
  // Unpacks and reads the runs that it draws.
  Lab(const judge::Corpus& corpus, const judge::Oracles& oracles, const Design& design);

  const Key& key() const { return key_; }
  const Hints& hints(std::size_t student, std::size_t trace) const { return copies_[student][trace].hints; }
  const CulpritKinds& culprit_kinds() const { return culprit_kinds_; }
  // For any thread.
  void write_trace(std::size_t student, std::size_t trace, const std::filesystem::path& folder) const;

 private:
  struct Run {
    std::filesystem::path folder;
    std::optional<Survey> survey;
  };
  struct Copy {
    const judge::Label* label = nullptr;
    std::uint64_t seed = 0;
    Hints hints;
  };

  void survey_runs(const judge::Corpus& corpus);
  Solution solve(const judge::Label& label, Disguise& disguise) const;

  const judge::Oracles& oracles_;
  std::vector<std::vector<Copy>> copies_;
  std::map<const judge::Label*, Run> runs_;
  CulpritKinds culprit_kinds_;
  Atlas atlas_;
  Key key_;
};

}  // namespace patlab::loop::lab
