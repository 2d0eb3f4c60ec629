#include <algorithm>

#include "base/error.h"
#include "runtime/inducer.h"
#include "runtime/queueing.h"

namespace patlab::workloads {
namespace {

constexpr Nanos kAway = 90 * kMillisecond;
constexpr Nanos kHome = 5 * kMillisecond;

double migrations_of(const Actor& actor) {
  return read_counter(fmt::format("/proc/self/task/{}/sched", actor.tid()), "se.nr_migrations");
}

Actor& peer(Stage& stage, Placement placement, Schedstat& times) {
  return stage.thread(placement, [&] { times = compute_throughout(stage.timeline()); });
}

// Three equal threads share one CPU, and a neighbour that outweighs them has the other. One of the three
// keeps being moved there. In the near miss nobody is moved, and nice values make the shares unequal.
Truth starve_one(Stage& stage) {
  const int home = stage.pick(2);
  const int nice = stage.count("nice");
  std::array<Schedstat, 3> times;
  const Actor& victim = peer(stage, {.cpu = home, .nice = nice}, times[0]);
  for (const int other : {1, 2})
    peer(stage, {.cpu = home, .nice = stage.near_miss() ? 0 : nice}, times[other]);
  const Actor& neighbour = stage.decoy({.cpu = 1 - home});

  const Timeline& timeline = stage.open_window();
  const double migrations_before = migrations_of(victim);
  for (Nanos start = timeline.onset; start < timeline.relief; start += kAway + kHome) {
    sleep_until(start);
    pin(victim.tid(), stage.induced() ? 1 - home : home);
    sleep_until(std::min(start + kAway, timeline.relief));
    pin(victim.tid(), home);
  }
  const double migrations = migrations_of(victim) - migrations_before;
  stage.close_window();

  return {.span = timeline.cause(),
          .culprits = {neighbour.thread()},
          .victims = {victim.thread()},
          .witness = {{"peer_ratio", ratio(times[0].running, std::max(times[1].running, times[2].running))},
                      {"migrations", migrations}}};
}

// Two equal threads have a CPU each, until one is moved in with the other.
Truth leave_a_cpu_idle(Stage& stage) {
  const int home = stage.pick(2);
  std::array<Schedstat, 2> times;
  const Actor& host = peer(stage, {.cpu = 1 - home}, times[0]);
  const Actor& guest = peer(stage, {.cpu = home}, times[1]);

  const Timeline& timeline = stage.open_window();
  sleep_until(timeline.onset);
  pin(guest.tid(), stage.variant() == Variant::kControl ? home : 1 - home);
  sleep_until(timeline.relief);
  pin(guest.tid(), home);
  stage.close_window();

  return {.span = timeline.cause(),
          .culprits = {host.process()},
          .victims = {host.thread(), guest.thread()},
          .witness = {{"run_delay_ms", to_ms(times[0].waiting + times[1].waiting)},
                      {"running_ms", to_ms(times[0].running + times[1].running)}}};
}

Truth induce(Stage& stage) {
  return stage.form() == "idle-cpu" ? leave_a_cpu_idle(stage) : starve_one(stage);
}

const Registration kInducer({"unfair-scheduling", induce});

}  // namespace
}  // namespace patlab::workloads
