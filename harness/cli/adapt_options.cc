#include "cli/adapt_options.h"

#include "cli/option_tools.h"

namespace patlab::cli {

Options LearningOptions::options() {
  return {{"--share", &share, "Learning: keep this share of the pairs (0.05)", "SHARE"},
          {"--at-least", &at_least, "Learning: but no fewer than this (20)", "N"},
          {"--period-ms", &period_ms, "Learning: each series has one reading in this time (250)", "MS"},
          {"--snapshot-ms", &snapshot_ms, "Learning: a thread's CPU time between two snapshots (1)", "MS"},
          {"--frame-pointers", &frame_pointers,
           "Learning: follow frame pointers, which is cheaper than unwinding"}};
}

analysis::Profile LearningOptions::blank_profile() const {
  const analysis::Profile usual;
  return {from_ms(in_range(snapshot_ms, to_ms(usual.snapshot), 0.1, 1000.0, "--snapshot-ms")),
          from_ms(in_range(period_ms, to_ms(usual.period), 10.0, 3.6e6, "--period-ms")), frame_pointers};
}

analysis::Cutoff LearningOptions::cutoff() const {
  const analysis::Cutoff usual;
  return {in_range(share, usual.share, 0.0, 1.0, "--share"),
          in_range<std::int64_t>(at_least, usual.at_least, 1, analysis::kMostSeries, "--at-least")};
}

Options RuleOptions::options() {
  return {{"--beta", &beta, "The weight of the newest reading in the score (0.25)", "B"},
          {"--on", &on, "Trace above this score (0.6)", "SCORE"},
          {"--off", &off, "Stop below this score (0.35)", "SCORE"},
          {"--confidence", &confidence, "Of the prediction interval (0.99)", "SHARE"},
          {"--min-change", &min_change, "Never flag a smaller relative change (0.5)", "SHARE"},
          {"--stale-after", &stale_after, "A change that lasts so many periods makes the profile stale (240)",
           "N"},
          {"--both-ways", &both_ways, "A call that gets faster is an anomaly too"},
          {"--published", &published, "As published: always update the model; no drift test or hysteresis"}};
}

analysis::AdaptRules RuleOptions::over(analysis::AdaptRules rules) const {
  rules.beta = in_range(beta, rules.beta, 0.001, 1.0, "--beta");
  rules.on = in_range(on, rules.on, 0.001, 0.999, "--on");
  rules.off = in_range(off, rules.off < rules.on ? rules.off : rules.on / 2, 0.0001, rules.on, "--off");
  rules.confidence = in_range(confidence, rules.confidence, 0.5, 0.999999, "--confidence");
  rules.min_change = in_range(min_change, rules.min_change, 0.0, 100.0, "--min-change");
  rules.stale_after =
      in_range<std::int64_t>(stale_after, rules.stale_after, 20, 1'000'000'000, "--stale-after");
  rules.both_ways |= both_ways;
  rules.published |= published;
  if (rules.published && off) fail("--published has one threshold, so no --off");
  return rules;
}

}  // namespace patlab::cli
