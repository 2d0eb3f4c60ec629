#include "loop/twins.h"

#include <algorithm>
#include <utility>

namespace patlab::loop {
namespace {

std::optional<judge::Case> opposite_of(const judge::Oracle& oracle, const judge::Case& chosen) {
  std::optional<judge::Case> fallback;
  for (const judge::Case& other : oracle.cases) {
    if (!(chosen.induced() ? is_control_of(other, chosen) : other.induced())) continue;
    if (other.form == chosen.form) return other;
    if (!fallback) fallback = other;
  }
  return fallback;
}

}  // namespace

bool is_control_of(const judge::Case& control, const judge::Case& twin) {
  return control.variant == "control" && twin.variant != "control" && control.pattern == twin.pattern &&
         (control.form == twin.form || control.form.empty());
}

Twins::Twins(const judge::Oracle& oracle, judge::Case chosen)
    : oracle_(oracle), chosen_(std::move(chosen)), opposite_(opposite_of(oracle, chosen_)) {
  if (!opposite_) return;
  for (const auto& [name, value] : opposite_->parameters) {
    if (chosen_.parameters.at(name) != value) differences_.insert(name);
  }
}

void Twins::set(const std::string& parameter, double value) {
  oracle_.set(chosen_, parameter, value);
  if (opposite_ && !differences_.contains(parameter)) oracle_.set(*opposite_, parameter, value);
  changes_[parameter] = value;
}

void Twins::keep_cause_going() {
  judge::Case& induced = chosen_.induced() || !opposite_ ? chosen_ : *opposite_;
  for (const judge::Parameter& parameter : oracle_.parameters) {
    if ((parameter.name == "lead_ms" || parameter.name == "tail_ms") && !changes_.contains(parameter.name))
      induced.parameters[parameter.name] = parameter.min;
  }
}

std::string telling_witness(const judge::Case& one, const judge::Case& other) {
  for (const judge::WitnessBound& bound : one.witness) {
    const auto opposed = [&](const judge::WitnessBound& theirs) {
      return theirs.name == bound.name &&
             ((bound.min && theirs.max && !theirs.min) || (bound.max && theirs.min));
    };
    if (std::ranges::any_of(other.witness, opposed)) return bound.name;
  }
  return one.witness.empty() ? "" : one.witness.front().name;
}

}  // namespace patlab::loop
