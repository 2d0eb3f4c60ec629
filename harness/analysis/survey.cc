#include "analysis/survey.h"

#include <algorithm>

#include "model/counters.h"
#include "model/kernel_locks.h"
#include "model/locks.h"
#include "model/scheduler.h"
#include "model/symbols.h"

namespace patlab::analysis {
namespace {

using Cell = Shares<3>;
constexpr std::size_t kMostLosses = 256, kMostNamed = 24;

template <Survey::ThreadState State>
void follow(model::Signal<model::Stretch>& stretches, Survey& survey) {
  stretches.connect([&survey](const model::Stretch& stretch) {
    const double weight = State == Survey::kBlocked ? 0 : static_cast<double>(stretch.span.length());
    survey.states.add(stretch.thread, Cell::of(stretch.span, State), weight);
    if (State == Survey::kRunning && stretch.cpu >= 0)
      survey.cpus.add({stretch.cpu, 0}, [] { return Party{}; }, Cell::of(stretch.span, 0), weight);
  });
}

void follow_threads(model::Model& model, Survey& survey) {
  auto& scheduler = model.use<model::Scheduler>();
  follow<Survey::kRunning>(scheduler.ran, survey);
  follow<Survey::kRunnable>(scheduler.waited, survey);
  follow<Survey::kBlocked>(scheduler.slept, survey);
}

void add_span(Survey::Lanes& lanes, const model::Thread& thread, Span span, std::size_t state) {
  lanes.add(thread, Cell::of(span, state), to_ms(span.length()));
}

void follow_locks(model::Model& model, Survey& survey) {
  const auto add_wait = [&survey](const model::LockWait& wait) {
    add_span(survey.lock_waits, wait.thread, wait.span,
             wait.spun > 0 ? Survey::kSpinning : Survey::kSleeping);
  };
  model.use<model::Locks>().waited.connect(add_wait);
  model.use<model::KernelLocks>().waited.connect(add_wait);
  model.use<model::KernelSpins>().sampled.connect([&survey](const model::SpinSample& sample) {
    add_span(survey.lock_waits, sample.thread, sample.span, Survey::kSpinning);
  });
  model.use<model::Locks>().held.connect([&survey](const model::LockHold& hold) {
    // The holds within it have been added, so that each moment counts once.
    Cell cell = Cell::of(hold.span, 0);
    cell.times[0] = std::max<Nanos>(0, cell.times[0] - hold.inner_time);
    survey.lock_holds.add(hold.thread, cell, to_ms(cell.times[0]));
  });
}

void name_places(model::Symbols& symbols, Survey& survey) {
  const auto name = [&](Party& party) {
    if (!party.pid || !party.address) return;
    const auto pid = static_cast<std::int32_t>(*party.pid);
    if (party.kind == Party::Kind::kSite)
      party.name = function_at(symbols, pid, *party.address, survey.span.end);
    if (party.kind == Party::Kind::kLock)
      party = lock_party(symbols, {pid, *party.address}, 0, survey.span.end);
  };
  for (auto& [gauge, curves] : survey.curves) curves.subjects().rename(kMostNamed, name);
}

}  // namespace

Survey::Survey(model::Model& model) {
  for (const trace::Source& source : model.trace().sources()) host = std::max(host, source.host);
  follow_threads(model, *this);
  follow_locks(model, *this);
  for (const Gauge& gauge : gauges()) gauge.listen(model, curves[gauge.name]);
  model.losses.connect(
      [this](const trace::Loss& loss) { losses.add(Shares<1>::of(loss.span, 0), kMostLosses); });
  model.end.connect(
      [this, &totals = model.use<model::Counters>(), &symbols = model.use<model::Symbols>()](Span whole) {
        span = whole;
        counters = totals.tables();
        for (Lanes* lanes : {&states, &lock_waits, &lock_holds, &cpus}) lanes->finish();
        for (const Gauge& gauge : gauges()) {
          Tracks<Values>& subjects = curves[gauge.name].subjects();
          subjects.finish();
          if (gauge.state) subjects.derive(states, *gauge.state, gauge.per_second);
        }
        name_places(symbols, *this);
      });
}

}  // namespace patlab::analysis
