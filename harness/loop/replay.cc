#include "loop/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "base/error.h"
#include "base/json.h"

namespace patlab::loop {
namespace {

namespace fs = std::filesystem;

std::optional<double> parameter_of(const judge::Label& label, const std::string& name) {
  const judge::Values& all = label.run.front().what.parameters;
  return all.contains(name) ? std::optional(all.at(name)) : std::nullopt;
}

void require(Labels& labels, const std::string& name, double value, auto value_of) {
  std::set<double> recorded;
  for (const judge::Label* label : labels) {
    if (const std::optional<double> own = value_of(*label)) recorded.insert(*own);
  }
  std::erase_if(labels, [&](const judge::Label* label) { return value_of(*label) != value; });
  if (labels.empty()) {
    fail("the corpus has this case with {} {}, and not {}; leave out --replay to record it", name,
         fmt::join(recorded, ", "), value);
  }
}

}  // namespace

Labels recordings_of(const judge::Corpus& corpus, const judge::Case& wanted) {
  Labels labels;
  for (const judge::Label& label : corpus.labels()) {
    const judge::Case& what = label.run.front().what;
    if (label.run.size() == 1 && !label.lossy && what.pattern == wanted.pattern &&
        what.variant == wanted.variant && what.form == wanted.form)
      labels.push_back(&label);
  }
  return labels;
}

const judge::Label& most_like(const Labels& labels, const judge::Case& wanted) {
  // The tuning part has every case on one seed, so that twins have the same onset.
  const auto unlikeness = [&](const judge::Label* label) {
    const auto differs = [&](const auto& value) { return parameter_of(*label, value.first) != value.second; };
    return std::pair(std::ranges::count_if(wanted.parameters, differs), label->part != "tuning");
  };
  return *std::ranges::min(labels, {}, unlikeness);
}

Replayer::Replayer(fs::path corpus, const Runner& runner)
    : folder_(std::move(corpus)), corpus_(folder_), runner_(runner) {}

Json Replayer::stored(const judge::Label& label) const { return read_json(folder_ / (label.name + ".json")); }

std::uint64_t Replayer::seed_of(const judge::Label& label) const {
  return stored(label).at("truth").value("seed", std::uint64_t{0});
}

std::string Replayer::machine(const judge::Label& label) const {
  return stored(label).at("provenance").value("machine", "");
}

const judge::Label& Replayer::find(const judge::Case& wanted, const judge::Values& required,
                                   std::optional<std::uint64_t> seed) const {
  Labels labels = recordings_of(corpus_, wanted);
  if (labels.empty()) fail("{}: no recording of {} {}", folder_.string(), wanted.pattern, wanted.label());
  for (const auto& [name, value] : required)
    require(labels, name, value,
            [&key = name](const judge::Label& label) { return parameter_of(label, key); });
  if (seed) {
    require(labels, "seed", static_cast<double>(*seed),
            [&](const judge::Label& label) { return static_cast<double>(seed_of(label)); });
  }
  return most_like(labels, wanted);
}

CaseResult Replayer::replay(const judge::Case& wanted, const judge::Label& label,
                            const fs::path& folder) const {
  const Nanos began = monotonic_now();
  const Json truth = stored(label).at("truth");
  CaseResult result{.judged = wanted, .seed = seed_of(label), .folder = folder};
  result.disturbed = truth.value("disturbed", false);
  const judge::Case& recorded = label.run.front().what;
  for (const auto& [name, value] : recorded.parameters) result.judged.parameters[name] = value;
  result.judged.tag = recorded.tag;
  // Its witness confirmed it, by the bounds of its day: a sweep's are not the case's.
  if (!recorded.tag.empty()) result.judged.witness.clear();

  const ScratchDir unpacked(scratch());
  corpus_.unpack(label, unpacked.path() / "trace");
  fs::create_directories(folder);
  // Symbols are hard links to what other runs share, which only the scratch folder may hold.
  if (folder.native().starts_with(scratch().native())) {
    fs::rename(unpacked.path() / "trace", folder / "trace");
  } else {
    fs::copy(unpacked.path() / "trace", folder / "trace", fs::copy_options::recursive);
  }
  runner_.examine(result, {result.judged}, json_line(truth));
  result.elapsed = monotonic_now() - began;
  return result;
}

}  // namespace patlab::loop
