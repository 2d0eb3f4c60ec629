#include "report/perfetto/threads.h"

#include <array>
#include <utility>

namespace patlab::report::perfetto {
namespace {

using model::State;
using model::Stretch;
using model::Thread;

// By Departure, as in Linux 4.4, which Perfetto assumes of a trace that names no kernel.
constexpr std::array<std::int64_t, 6> kTaskStates{0, 0x1, 0x2, 0x402, 0x4, 0x20};
// Perfetto has no unknown state. This one, "No Load", is neither a sleep nor a wait for a CPU.
constexpr std::int64_t kUnknownState = 0x400;

// By model::Waker.
constexpr std::array kWakers{"",           "",        "timer",    "network", "block device",
                             "user input", "softirq", "interrupt"};

Task task_of(const Thread& thread) { return {thread.tid, thread.priority, std::string(thread.comm())}; }

}  // namespace

ThreadTracks::ThreadTracks(model::Model& model, File& file)
    : file_(file), threads_(model.use<model::Threads>()) {
  auto& scheduler = model.use<model::Scheduler>();
  scheduler.ran.connect([this](const Stretch& run) { on_run(run); });
  scheduler.waited.connect([this](const Stretch& wait) { on_wait(wait); });
  scheduler.slept.connect([this](const Stretch& sleep) { on_sleep(sleep); });
  scheduler.switched.connect([this, &scheduler](const model::Switch& change) {
    std::optional<Left>& left = cpus_[change.cpu].left;
    if (left && left->task.tid == change.prev.tid && left->time == change.time)
      left->state = kTaskStates[static_cast<int>(change.departure)];
    const bool runs = !change.next.idle() && scheduler.status(change.next).state == State::kRunning;
    switch_to(change.cpu, change.time, runs ? &change.next : nullptr);
  });
  threads_.retired.connect([this](const model::ThreadMoment& gone) { describe(gone.thread); });
}

Track ThreadTracks::of(const Thread& thread) {
  Track& track = records_[thread].track;
  if (track == 0) track = file_.new_track();
  return track;
}

void ThreadTracks::on_run(const Stretch& run) {
  // No switch began a run that was going on when the trace or its window began.
  if (cpus_[run.cpu].announced != run.thread.serial) switch_to(run.cpu, run.span.begin, &run.thread);
  cpus_[run.cpu] = {.left = Left{task_of(run.thread), run.span.end, kUnknownState}};
  if (run.span.length() == 0) return;
  const std::array<Argument, 2> arguments{
      {{"cpu", std::int64_t{run.cpu}}, {"priority", std::int64_t{run.thread.priority}}}};
  file_.slice(of(run.thread), run.span, "Running", arguments);
}

void ThreadTracks::on_wait(const Stretch& wait) {
  const std::int32_t waker = std::exchange(records_[wait.thread].waker, 0);
  if (wait.woken) file_.sched_waking(wait.span.begin, wait.cpu, waker, task_of(wait.thread));
  if (wait.span.length() > 0) file_.slice(of(wait.thread), wait.span, "Runnable");
}

void ThreadTracks::on_sleep(const Stretch& sleep) {
  const Thread* waker = sleep.cause.thread;
  records_[sleep.thread].waker = waker != nullptr ? waker->tid : 0;
  if (sleep.span.length() == 0) return;
  const std::string by =
      waker != nullptr ? patlab::describe(waker->party()) : kWakers[static_cast<int>(sleep.cause.waker)];
  const Argument woken_by{"woken_by", by};
  file_.slice(of(sleep.thread), sleep.span, "Blocked", {&woken_by, by.empty() ? 0U : 1U});
}

// Time that is known to be nobody's run goes to the idle task.
void ThreadTracks::switch_to(int cpu, Nanos time, const Thread* next) {
  const std::optional<Left> left = std::exchange(cpus_[cpu].left, std::nullopt);
  const bool direct = left && next != nullptr && left->time == time;
  if (left) file_.sched_switch(left->time, cpu, left->task, left->state, direct ? task_of(*next) : Task{});
  if (next != nullptr && !direct) file_.sched_switch(time, cpu, Task{}, 0, task_of(*next));
  cpus_[cpu].announced = next != nullptr ? next->serial : 0;
}

void ThreadTracks::describe(const Thread& thread) {
  const Track track = records_[thread].track;
  if (track == 0) return;
  file_.describe_thread(track, thread.process(), thread.tid, thread.comm());
  processes_.try_emplace(thread.process(), threads_.process_party(thread).comm);
  ++described_;
}

void ThreadTracks::finish() {
  for (int cpu = 0; cpu < cpus_.size(); ++cpu) switch_to(cpu, 0, nullptr);
  threads_.for_each([this](const Thread& thread) { describe(thread); });
  for (const auto& [pid, name] : processes_) file_.describe_process(pid, name);
}

}  // namespace patlab::report::perfetto
