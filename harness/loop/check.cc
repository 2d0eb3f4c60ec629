#include "loop/check.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace patlab::loop {
namespace {

using judge::Verdict;

bool allows(const std::vector<std::string>& wanted, const std::string& name) {
  return wanted.empty() || std::ranges::count(wanted, name) > 0;
}

// With a guess at what recording adds.
Nanos expected_time(const judge::Case& planned) { return planned.mean_length() + kSecond; }

// The plan's estimate, corrected by how the cases so far compare with theirs.
Nanos time_left(const std::vector<judge::Case>& cases, const CheckResult& so_far) {
  // Stands for cases that went to plan, so that the boot before the first one does not set the pace.
  Nanos expected = 30 * kSecond;
  Nanos taken = expected;
  Nanos ahead = 0;
  for (const CaseResult& result : so_far.cases) {
    expected += expected_time(result.judged);
    taken += result.elapsed;
  }
  for (std::size_t i = so_far.cases.size(); i < cases.size(); ++i) ahead += expected_time(cases[i]);
  return static_cast<Nanos>(static_cast<double>(ahead) * ratio(taken, expected));
}

}  // namespace

std::vector<judge::Case> select_cases(const judge::Oracles& oracles, const CaseFilter& filter) {
  for (const std::string& pattern : filter.patterns) oracles.of(pattern);
  std::vector<judge::Case> cases;
  std::vector<std::string> forms;
  for (const judge::Oracle& oracle : oracles.all()) {
    if (!allows(filter.patterns, oracle.pattern)) continue;
    for (const judge::Case& candidate : oracle.cases) {
      if (!candidate.form.empty()) forms.push_back(candidate.form);
      if (allows(filter.variants, candidate.variant) && allows(filter.forms, candidate.form))
        cases.push_back(candidate);
    }
  }
  for (const std::string& form : filter.forms) {
    if (std::ranges::count(forms, form) == 0) fail("{}", unknown_name("form", form, forms));
  }
  if (cases.empty()) fail("no case has this variant and form; `patlab explain PATTERN` lists the cases");
  return cases;
}

int CheckResult::count(Verdict verdict) const {
  return static_cast<int>(
      std::ranges::count_if(cases, [&](const CaseResult& result) { return result.is(verdict); }));
}

int CheckResult::retakes() const {
  int total = 0;
  for (const CaseResult& result : cases) total += result.retakes;
  return total;
}

bool CheckResult::passed() const {
  return cases.size() == planned && count(Verdict::kPass) > 0 &&
         count(Verdict::kFail) + count(Verdict::kBroken) == 0;
}

CheckResult run_check(Runner& runner, const std::vector<judge::Case>& all_cases, Shard shard,
                      std::uint64_t seed, const std::filesystem::path& folder,
                      const CheckObserver& observer) {
  const std::vector<judge::Case> cases = shard.take(all_cases);
  if (cases.empty()) fail("shard {} is empty: there are only {} cases", shard.text(), all_cases.size());
  for (const judge::Case& next : cases) runner.prepare(next);
  const Nanos began = monotonic_now();
  CheckResult check{.seed = seed,
                    .folder = folder,
                    .shard = shard,
                    .planned = cases.size(),
                    .settings = detect::assignments_of(runner.settings())};
  for (const judge::Case& next : cases) {
    observer.before_case(check, next, time_left(cases, check));
    check.cases.push_back(runner.run(next, seed, folder / next.pattern / next.label()));
    check.machine = runner.machine();
    check.elapsed = monotonic_now() - began;
    observer.after_case(check);
  }
  return check;
}

}  // namespace patlab::loop
