#include "agent/adapter.h"

#include <sys/eventfd.h>

#include "analysis/adapt_profile_file.h"
#include "base/files.h"
#include "base/json.h"
#include "record/live_trace.h"

namespace patlab::agent {

Adapter::Adapter(Post& post, const std::string& adaptation_json, std::int64_t pid,
                 std::filesystem::path folder, Tell tell)
    : adaptation_(parse_json(adaptation_json, "the adaptation").get<record::Adaptation>()),
      folder_(std::move(folder)),
      tell_(tell ? std::move(tell) : [](const std::string&) {}),
      stopped_(checked(eventfd(0, EFD_CLOEXEC), "eventfd")) {
  std::filesystem::create_directories(folder_);
  // Before the snapshots are set up, or the tracers that it starts would inherit them.
  if (adaptation_.capture) {
    const auto on_capture = [this](const analysis::AdaptCapture& capture) {
      const std::scoped_lock lock(logging_);
      if (log_) log_->add(capture);
      captures_.push_back(capture.folder);
    };
    switchboard_.emplace(post, adaptation_, folder_, on_capture, [this] { stop(); });
  }
  model::Model& model =
      model_.emplace(trace_.emplace(record::live_trace(pid, adaptation_.profile, stopped_.get())));
  timer_.emplace(model, adaptation_.profile.period).ended.connect([this](const analysis::CallPeriod& period) {
    on_period(period);
  });
  // Reads the kernel's symbols now, which takes longer than the buffers would last.
  model.use<model::Symbols>().find(0, ~std::uint64_t{0});
  if (!adaptation_.profile.series.empty()) begin_following();
  done_ = std::async(std::launch::async, [this, &model] {
    try {
      model.run();
    } catch (...) {
      stop();
      throw;
    }
  });
}

Adapter::~Adapter() {
  stop();
  if (done_.valid()) done_.wait();
}

void Adapter::stop() const { eventfd_write(stopped_.get(), 1); }

std::vector<std::string> Adapter::finish() {
  stop();
  done_.get();
  if (switchboard_) switchboard_->finish();
  if (log_) {
    log_->finish();
  } else if (adaptation_.learn_for == 0) {
    keep_what_was_learned();
  } else {
    fail("the run ended after {} of the {} for learning", format_duration(learned_for_),
         format_duration(adaptation_.learn_for));
  }
  return captures_;
}

void Adapter::on_period(const analysis::CallPeriod& period) {
  if (period.lossy && !std::exchange(said_lossy_, true))
    tell_("snapshots were lost, which leaves gaps; frame pointers or a longer step make them cheaper");
  if (follower_) {
    // A call that ends in this period may have begun in the one before.
    const bool disturbed = switchboard_ && switchboard_->busy_since(period.span.begin - period.span.length());
    return act(
        follower_->step(disturbed ? analysis::CallPeriod{.span = period.span, .lossy = true} : period));
  }
  learner_.add(*timer_, period);
  learned_for_ += period.span.length();
  if (adaptation_.learn_for == 0 || learned_for_ < adaptation_.learn_for) return;
  keep_what_was_learned();
  begin_following();
  tell_(fmt::format("learned; following {} of {} pairs", adaptation_.profile.series.size(),
                    adaptation_.profile.pairs_seen));
}

void Adapter::keep_what_was_learned() {
  const analysis::Profile learned = std::exchange(learner_, {}).profile(adaptation_.cutoff);
  adaptation_.profile.series = learned.series;
  adaptation_.profile.pairs_seen = learned.pairs_seen;
  write_file(folder_ / record::kProfileName, profile_text(adaptation_.profile));
}

void Adapter::begin_following() {
  follower_.emplace(*timer_, adaptation_.profile, adaptation_.rules);
  log_.emplace(folder_ / analysis::kAdaptLogName,
               analysis::AdaptHead{"monotonic", adaptation_.profile, adaptation_.rules});
}

void Adapter::act(const analysis::AdaptStep& step) {
  const std::vector<analysis::Series>& series = adaptation_.profile.series;
  for (const analysis::AdaptSwitch& change : step.switches) {
    if (change.on) {
      on_.insert(change.series);
    } else {
      on_.erase(change.series);
    }
  }
  if (switchboard_ && !step.switches.empty()) {
    Captures::Events wanted;
    for (const std::size_t i : on_) wanted.merge(Captures::related_to(series[i]));
    switchboard_->order(on_.empty() ? std::nullopt : std::optional(wanted));
  }
  {
    const std::scoped_lock lock(logging_);
    log_->add(step);
  }
  for (const auto& [i, on, reason] : step.switches)
    tell_(fmt::format("{} for {}: {}", on ? "on" : "off", series[i].name(), reason));
  for (const std::string& reason : step.stale) tell_("the profile is stale: " + reason);
}

}  // namespace patlab::agent
