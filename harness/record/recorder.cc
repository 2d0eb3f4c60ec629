#include "record/recorder.h"

#include <sys/time.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "record/description.h"
#include "record/rights.h"

namespace patlab::record {
namespace {

constexpr Nanos kFlushTime = 300 * kSecond;
constexpr int kBeginMarker = 1;
constexpr int kEndMarker = 2;

// Returns the times between which the marker was emitted.
Span mark(int number) {
  const itimerval disarmed{.it_interval = {kMarkerTag, number}};
  const Nanos before = monotonic_now();
  checked(setitimer(ITIMER_VIRTUAL, &disarmed, nullptr), "setitimer");
  return {before, monotonic_now()};
}

Json marker_json(const char* name, int number, Span span) {
  return {{"name", name},
          {"event", kMarkerTracepoint},
          {"interval_sec", kMarkerTag},
          {"interval_nsec", number * kMicrosecond},
          {"earliest_ns", span.begin},
          {"latest_ns", span.end}};
}

}  // namespace

Tracers::Tracers(const Settings& settings)
    : daemon_(settings),
      abilities_{.lttng_tracepoints = daemon_.kernel_tracepoints(),
                 .lttng_user = daemon_.running(),
                 .perf = !perf_obstacle(),
                 .kernel_has = kernel_has_tracepoint} {}

Recorder::Recorder(Tracers& tracers, const Plan& plan, const Settings& settings,
                   const std::filesystem::path& folder)
    : daemon_(tracers.daemon()),
      division_(divide(plan, tracers.abilities())),
      function_probes_(plan.functions, division_),
      ring_(settings.ring) {
  if (!division_.uses_perf() && !division_.uses_lttng()) {
    const Obstacle obstacle =
        perf_obstacle().value_or(Obstacle{"perf has none of the events", "use another kernel"});
    fail("no tracer can record here: LTTng's kernel tracer is not available, and {}.\nFix: {}, or use --vm.",
         obstacle.cause, obstacle.fix);
  }
  if (division_.uses_perf()) perf_.emplace(division_, settings, folder / "perf.data");
  if (division_.uses_lttng()) lttng_.emplace(division_, settings, folder / "lttng");
  if (perf_) perf_->wait_until_ready();
  daemon_.finish_ending();
}

void Recorder::start() {
  if (lttng_) lttng_->start();
  if (perf_) perf_->start();
  begin_marker_ = mark(kBeginMarker);
}

void Recorder::stop() {
  end_marker_ = mark(kEndMarker);
  if (perf_) perf_->stop();
  // LTTng stops tracing at once, but then often sleeps for a fifth of a second, in which perf can finish.
  if (perf_) perf_->begin_finishing();
  if (lttng_) lttng_->stop();
}

Json Recorder::finish() {
  const Deadline deadline(kFlushTime);
  if (lttng_) lttng_->finish(daemon_, deadline);
  if (perf_) perf_->finish(deadline);

  Json tracers = Json::array();
  if (division_.uses_lttng_kernel()) tracers.push_back("lttng-kernel");
  if (!division_.lttng_user_events.empty()) tracers.push_back("lttng-ust");
  if (perf_) tracers.push_back("perf");
  utsname system{};
  uname(&system);
  return describe_recording(
      {{"kernel", system.release},
       {"cpus", sysconf(_SC_NPROCESSORS_ONLN)},
       {"tracers", tracers},
       {"left_out", division_.left_out},
       {"snapshot", ring_},
       {"window", {{"begin_ns", begin_marker_.end}, {"end_ns", end_marker_.begin}}},
       {"markers",
        {marker_json("begin", kBeginMarker, begin_marker_), marker_json("end", kEndMarker, end_marker_)}}});
}

}  // namespace patlab::record
