#include "loop/lab/lab.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "detect/pattern.h"
#include "loop/lab/blind_copy.h"

namespace patlab::loop::lab {
namespace {

using judge::Label;
using Labels = std::vector<const Label*>;

constexpr std::size_t kDecoys = 2;

const judge::Case& case_of(const Label& label) { return label.run.front().what; }

std::vector<std::string> others_in(const Label& label, const judge::Oracles& oracles) {
  std::vector<std::string> others = detect::pattern_names();
  std::erase_if(others, [&](const std::string& other) {
    return oracles.overlap(case_of(label), other) == nullptr &&
           std::ranges::count(label.also_present, other) == 0;
  });
  return others;
}

// Runs that have one answer. A healthy one holds no pattern at all.
Labels usable_runs(const judge::Corpus& corpus, const judge::Oracles& oracles, const std::string& pattern,
                   bool induced) {
  Labels labels;
  for (const Label& label : corpus.labels()) {
    const judge::Case& what = case_of(label);
    if (label.run.size() > 1 || label.lossy || what.pattern != pattern || what.induced() != induced) continue;
    if (induced ? !label.run.front().truth.culprits.empty() : others_in(label, oracles).empty())
      labels.push_back(&label);
  }
  return labels;
}

const auto& pick(const auto& items, std::mt19937_64& random) { return items[random() % items.size()]; }

// The corpus's runs, by pattern.
class Stock {
 public:
  Stock(const judge::Corpus& corpus, const judge::Oracles& oracles) {
    for (const std::string& pattern : detect::pattern_names()) {
      if (Labels runs = usable_runs(corpus, oracles, pattern, true); !runs.empty())
        faulty_[pattern] = std::move(runs);
      healthy_[pattern] = usable_runs(corpus, oracles, pattern, false);
    }
  }

  // No pattern comes twice before each has come once.
  Labels deal(std::vector<std::string> patterns, std::size_t count, bool faulty,
              std::mt19937_64& random) const {
    for (const std::string& pattern : patterns) {
      if (!faulty_.contains(pattern)) fail("the corpus has no run of {} alone, with a culprit", pattern);
    }
    const auto& runs = faulty ? faulty_ : healthy_;
    std::erase_if(patterns, [&](const std::string& pattern) { return runs.at(pattern).empty(); });
    if (patterns.empty() && count > 0)
      fail("the corpus has no healthy run of these patterns; give --healthy 0");
    std::ranges::shuffle(patterns, random);
    Labels hand;
    for (std::size_t i = 0; i < count; ++i) {
      const Labels& all = runs.at(patterns[i % patterns.size()]);
      Labels fresh = all;
      std::erase_if(fresh, [&](const Label* label) { return std::ranges::count(hand, label) > 0; });
      hand.push_back(pick(fresh.empty() ? all : fresh, random));
    }
    return hand;
  }

  std::vector<std::string> patterns() const {
    std::vector<std::string> names;
    names.reserve(faulty_.size());
    for (const auto& [name, runs] : faulty_) names.push_back(name);
    return names;
  }

  CulpritKinds culprit_kinds() const {
    CulpritKinds kinds;
    for (const auto& [name, runs] : faulty_) {
      for (const Label* label : runs) kinds[name].insert(label->run.front().truth.culprits.front().kind);
    }
    return kinds;
  }

  // Decoys are drawn from the patterns that could be in such a trace.
  std::vector<Hints::Suspect> suspects(const Label& label, std::mt19937_64& random) const {
    const std::string& own = case_of(label).pattern;
    std::vector<std::string> names = patterns();
    std::erase_if(names, [&](const std::string& name) {
      return name == own ||
             detect::find_pattern(name).reads_counters != detect::find_pattern(own).reads_counters;
    });
    std::ranges::shuffle(names, random);
    names.resize(std::min(names.size(), kDecoys));
    names.push_back(own);
    std::ranges::sort(names);
    std::vector<Hints::Suspect> suspects;
    for (const std::string& name : names) {
      const Label* run = name == own && case_of(label).induced() ? &label : pick(faulty_.at(name), random);
      suspects.push_back({name, run->run.front().truth.culprits.front().kind});
    }
    return suspects;
  }

 private:
  std::map<std::string, Labels> faulty_, healthy_;
};

Clues clues_of(const std::vector<Party>& parties) {
  Clues clues;
  for (const Party& party : parties) clues.merge(clues_in(describe(party)));
  return clues;
}

}  // namespace

Lab::Lab(const judge::Corpus& corpus, const judge::Oracles& oracles, const Design& design)
    : oracles_(oracles), copies_(design.students), key_{design.seed} {
  const Stock stock(corpus, oracles);
  const std::vector<std::string> patterns = design.patterns.empty() ? stock.patterns() : design.patterns;
  if (patterns.empty()) fail("the corpus has no run of one pattern with a culprit");
  culprit_kinds_ = stock.culprit_kinds();
  std::mt19937_64 random(design.seed);
  for (std::vector<Copy>& copies : copies_) {
    Labels hand = stock.deal(patterns, design.faulty, true, random);
    std::ranges::copy(stock.deal(patterns, design.healthy, false, random), std::back_inserter(hand));
    std::ranges::shuffle(hand, random);
    for (const Label* label : hand) {
      copies.push_back({.label = label, .hints = {.suspects = stock.suspects(*label, random)}});
      runs_[label];
    }
  }
  survey_runs(corpus);

  std::map<std::string, Clues> taken;  // By pattern: no two students' culprits share a name or an id.
  for (std::vector<Copy>& copies : copies_) {
    throw_if_interrupted();
    std::vector<Solution>& solutions = key_.students.emplace_back(copies.size());
    for (std::size_t i = 0; i < copies.size(); ++i) {
      const Label& label = *copies[i].label;
      const Survey& survey = *runs_[&label].survey;
      // An id that stays as it is, such as init's, can never be fresh.
      constexpr int kTries = 1000;
      Clues& used = taken[case_of(label).pattern];
      for (int tries = 0; tries < kTries; ++tries) {
        Disguise disguise(atlas_, survey, copies[i].seed = random());
        solutions[i] = solve(label, disguise);
        if (std::ranges::none_of(clues_of(solutions[i].culprits),
                                 [&](const auto& clue) { return used.contains(clue); }))
          break;
      }
      used.merge(clues_of(solutions[i].culprits));
      const Span span = label.run.front().truth.span.value_or(label.span);
      if (!survey.counted_functions.empty()) continue;
      copies[i].hints.moments = {label.span.begin - survey.begin,
                                 span.begin + span.length() / 2 - survey.begin};
    }
  }
}

void Lab::survey_runs(const judge::Corpus& corpus) {
  on_all_cores(runs_.size(), [&](std::size_t index) {
    throw_if_interrupted();
    auto& [label, run] = *std::next(runs_.begin(), static_cast<std::ptrdiff_t>(index));
    run.folder = corpus.scratch() / fmt::format("run-{}", index);
    corpus.unpack(*label, run.folder);
    run.survey.emplace(trace::Trace::open({run.folder}));
  });
  for (const auto& [label, run] : runs_) add_to_atlas(atlas_, *run.survey);
}

Solution Lab::solve(const Label& label, Disguise& disguise) const {
  const auto& [what, truth] = label.run.front();
  Solution solution{
      .run = label.name, .pattern = std::string(kHealthy), .start = disguise.time(disguise.survey().begin)};
  for (const judge::Case& known : oracles_.of(what.pattern).cases) {
    if (known.variant == what.variant && known.form == what.form) solution.about = known.about;
  }
  if (!what.tag.empty()) solution.about += fmt::format(" (but with {})", what.tag);
  if (!what.induced())
    solution.about = fmt::format("The {} of {}: {}", what.variant, what.pattern, solution.about);
  if (!what.induced()) return solution;
  solution.pattern = what.pattern;
  solution.also_right = others_in(label, oracles_);
  if (truth.span) solution.span = {disguise.time(truth.span->begin), disguise.time(truth.span->end)};
  for (const Party& victim : truth.victims) solution.victims.push_back(disguise.party(victim));
  for (const Party& accomplice : truth.accomplices)
    solution.tolerated.merge(clues_of({disguise.party(accomplice)}));
  for (const Party& actual : truth.culprits) {
    const Party& culprit = solution.culprits.emplace_back(disguise.party(actual));
    solution.accepted.merge(clues_of({culprit}));
    // Perfetto's queries show an address in decimal.
    if (culprit.address) solution.accepted.insert(std::to_string(*culprit.address));
    if (actual.pid) solution.tolerated.merge(clues_of({disguise.party(process_party(*actual.pid))}));
    for (const Party& task : disguise.survey().tasks) {
      // Cachegrind runs the one program once for each table, under another pid.
      const bool is_rerun =
          actual.kind == Party::Kind::kProcess && !disguise.survey().counted_functions.empty();
      if (is_rerun || judge::matches(task, actual)) solution.accepted.merge(clues_of({disguise.party(task)}));
    }
  }
  return solution;
}

void Lab::write_trace(std::size_t student, std::size_t trace, const std::filesystem::path& folder) const {
  const Copy& copy = copies_[student][trace];
  const Run& run = runs_.at(copy.label);
  Disguise disguise(atlas_, *run.survey, copy.seed);
  solve(*copy.label, disguise);  // Draws the names that the key has.
  write_blind_copy(trace::Trace::open({run.folder}), disguise, folder);
}

}  // namespace patlab::loop::lab
