#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace patlab::judge {

inline const std::vector<std::string> kVariants{"induced", "control", "near-miss"};

using Values = std::map<std::string, double>;

struct Parameter {
  std::string name;
  double value = 0;
  double min = 0;
  double max = 0;
  std::string help;
};

struct WitnessBound {
  std::string name;
  std::optional<double> min;
  std::optional<double> max;
};

struct Case {
  std::string pattern;
  std::string variant;
  std::string form;
  std::string about;
  Values parameters;  // All of them.
  std::vector<WitnessBound> witness;
  std::string tag;  // What sets it apart from the oracle's case: "threads=4".

  bool induced() const { return variant == "induced"; }
  // Of its timeline, over seeds.
  Nanos mean_length() const {
    return from_ms(1.5 * parameters.at("lead_ms") + parameters.at("duration_ms") + parameters.at("tail_ms"));
  }
  // "induced", "induced-cgroup" or "induced-threads=4".
  std::string label() const {
    return variant + (form.empty() ? "" : "-" + form) + (tag.empty() ? "" : "-" + tag);
  }
};

// `detector`'s pattern is really present in some runs of the pattern `during`.
struct Overlap {
  std::string during;
  std::string detector;
  std::vector<std::string> variants;
  std::vector<std::string> forms;  // Empty for all.
  std::string reason;
};

// How to turn an induced case up and down.
struct Sweep {
  Case base;  // Its witness bounds say where harm begins.
  std::string parameter;
  std::vector<double> values;   // From harmless to severe.
  std::vector<double> judging;  // For the judging part of the corpus. The first is just above harm.
};

// docs/oracles.md describes the file.
struct Oracle {
  std::string pattern;
  bool counters = false;
  std::optional<Nanos> tolerance;
  int cpus = 1;
  std::vector<std::string> modules;
  std::vector<std::string> programs;
  std::vector<std::string> tracers;
  std::vector<Parameter> parameters;
  std::vector<Case> cases;
  std::vector<Overlap> overlaps;
  std::optional<Sweep> sweep;

  // Throws for an unknown name, or a value out of range.
  void set(Case& target, const std::string& parameter, double value) const;
};

// The folder of the oracles that come with patlab.
std::filesystem::path shipped_oracles();

Oracle read_oracle(const std::filesystem::path& file);

class Oracles {
 public:
  // Every *.toml in the folder; an empty path means the shipped ones.
  explicit Oracles(std::filesystem::path folder = {});
  explicit Oracles(std::vector<Oracle> oracles) : all_(std::move(oracles)) {}

  const std::vector<Oracle>& all() const { return all_; }
  const Oracle& of(std::string_view pattern) const;

  // The declaration that lets `detector` fire in this case, or null.
  const Overlap* overlap(const Case& during, std::string_view detector) const;

 private:
  std::vector<Oracle> all_;
};

}  // namespace patlab::judge
