#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/command.h"
#include "cli/threshold_options.h"
#include "guest/machine.h"
#include "loop/runner.h"
#include "report/check.h"
#include "report/progress.h"

namespace patlab::cli {

// What `check`, `run` and `sweep` share.
class LoopOptions {
 public:
  Options options();

  // The user's, or a fresh one that then stays.
  std::uint64_t seed();
  std::optional<std::uint64_t> given_seed() { return seed_ ? std::optional(seed()) : std::nullopt; }
  bool names_a_machine() const { return here_ || !kernel_.empty() || !kernel_arguments_.empty(); }
  judge::Oracles oracles() const { return judge::Oracles(oracles_); }
  loop::Runner runner(const judge::Oracles& oracles, report::Progress& progress) const;
  report::Reproducer reproducer() const { return std::bind_front(&LoopOptions::reproduce, this); }

  std::string out;
  bool json = false;
  ThresholdOptions thresholds;

 private:
  std::string reproduce(const loop::CaseResult& result) const;

  std::optional<std::int64_t> seed_;
  bool here_ = false;
  std::string oracles_;
  std::string kernel_;
  std::string kernel_arguments_;
  double boot_deadline_s_ = to_seconds(guest::GuestOptions().boot_deadline);
};

}  // namespace patlab::cli
