#include <fmt/core.h>

#include "detect/detector.h"
#include "model/oom_kills.h"

namespace patlab::detect {
namespace {

using Scope = model::OomKill::Scope;

std::string_view what_ran_out(Scope scope) {
  switch (scope) {
    case Scope::kMachine: return "The machine ran out of memory";
    case Scope::kCgroup: return "A cgroup reached its memory limit";
    case Scope::kUnknown: break;
  }
  return "Memory ran out";
}

std::string advice_for(Scope scope) {
  switch (scope) {
    case Scope::kMachine:
      return "The trigger only asked last: the task list in dmesg shows who held the memory. Cap that "
             "process with a cgroup's memory.max, add memory or swap, and lower oom_score_adj for what must "
             "survive.";
    case Scope::kCgroup:
      return "The machine may have had memory to spare. Read the cgroup's memory.stat to see what filled it, "
             "then shrink that or raise memory.max. A memory.high below it throttles before anything is "
             "killed.";
    case Scope::kUnknown: break;
  }
  return {};
}

class OomKill final : public Detector {
 public:
  OomKill(model::Model& model, const Limits&)
      : threads_(model.use<model::Threads>()), kills_(model.use<model::OomKills>()) {
    kills_.killed.connect([this](const model::OomKill& kill) { on_kill(kill); });
    measure(0);
  }

  model::Coverage coverage() const override { return kills_.coverage(); }

 private:
  void on_kill(const model::OomKill& kill) {
    measure(++count_);
    const Party victim = threads_.process_party(kill.victim);
    Finding finding{.span = Span{kill.time, kill.time},
                    .victims = {victim},
                    .fatal = true,
                    .advice = advice_for(kill.scope)};
    finding.summary = what_ran_out(kill.scope);
    if (kill.trigger != nullptr) {
      finding.culprits = {kill.trigger->party()};
      finding.summary += fmt::format(" when {} asked for more", describe(finding.culprits));
    }
    finding.summary += fmt::format(", and the kernel killed {}.", describe(victim));
    if (kill.resident_kb) finding.evidence.push_back({"victim_resident_mb", ratio(*kill.resident_kb, 1024)});
    if (kill.score_adjustment) {
      finding.evidence.push_back({"victim_oom_score_adj", static_cast<double>(*kill.score_adjustment)});
    }
    report(std::move(finding));
  }

  model::Threads& threads_;
  model::OomKills& kills_;
  int count_ = 0;
};

const Registration kPattern({
    .name = "oom-kill",
    .summary = "Memory runs out and the kernel kills a process",
    .story =
        "Linux promises more memory than it has. When the machine or a cgroup runs out and nothing can be "
        "reclaimed, the kernel kills the process with the highest score, which need not be the one that "
        "grew.",
    .rule =
        "The OOM killer marks a victim that it has just sent SIGKILL. A mark on a task that was dying anyway "
        "is no kill. Names the thread whose allocation set it off, and the victim.",
    .advice =
        "dmesg says whether the machine or a cgroup ran out, and who held the memory. Shrink or cap that "
        "process, or raise the limit, and lower oom_score_adj for what must survive.",
    .signal = "kills",
    .symptom_of = {"memory-leak"},
    .make = make<OomKill>,
});

}  // namespace
}  // namespace patlab::detect
