// Threads contend for one lock. The oracle's parameters make the holds long, the requests many, or neither.
#include "runtime/contest.h"
#include "runtime/crew.h"
#include "runtime/inducer.h"

namespace patlab::workloads {
namespace {

std::mutex ledger_gate;

Truth induce(Stage& stage) {
  const auto us = [&](std::string_view name) {
    return static_cast<Nanos>(stage.number(name) * kMicrosecond);
  };
  Contest contest(ledger_gate, {.hold = us("hold_us"),
                                .pause = us("pause_us"),
                                .first_pause = us("pause_us"),
                                .holds_asleep = us("hold_us") >= kMillisecond,
                                .most_requests = stage.count("requests"),
                                .seed = stage.random()()});
  for (int member = 0; member < stage.count("threads"); ++member)
    stage.thread({.cpu = member % 2}, [&, member] { contest.serve(member, stage.timeline().cause()); });
  stage.open_window();
  const double tick = measure_tick();
  stage.close_window();
  return {.culprits = {own_lock(&ledger_gate)},
          .witness = contest.witness(tick),
          .details = {{"lock", own_lock(&ledger_gate)}, {"name", "ledger_gate"}}};
}

const Registration kInducer({"locks", induce});

}  // namespace
}  // namespace patlab::workloads
