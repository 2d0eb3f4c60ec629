#pragma once

#include <optional>
#include <set>
#include <string>

#include "judge/oracle.h"

namespace patlab::loop {

// A control serves the cases of its own form. One that has no form serves them all.
bool is_control_of(const judge::Case& control, const judge::Case& twin);

// A case and its opposite: the control of an induced case, or else the induced case.
class Twins {
 public:
  Twins(const judge::Oracle& oracle, judge::Case chosen);

  // Changes both, except that the opposite keeps a value that sets it apart.
  void set(const std::string& parameter, double value);

  // Drops the healthy lead-in and tail of the induced one, where they were not set.
  void keep_cause_going();

  const judge::Case& chosen() const { return chosen_; }
  const std::optional<judge::Case>& opposite() const { return opposite_; }
  // What set() was given.
  const judge::Values& changes() const { return changes_; }

 private:
  const judge::Oracle& oracle_;
  judge::Case chosen_;
  std::optional<judge::Case> opposite_;
  std::set<std::string> differences_;
  judge::Values changes_;
};

// The witness that best tells the two apart: one that their oracle bounds from opposite sides.
std::string telling_witness(const judge::Case& one, const judge::Case& other);

}  // namespace patlab::loop
