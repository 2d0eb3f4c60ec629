#include "analysis/critical_path.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "analysis/path_summary.h"
#include "base/files.h"
#include "base/process.h"
#include "testing/schedule.h"

namespace patlab::analysis {
namespace {

using testing::Schedule;

// The path of `tid` over the whole trace, earliest first.
std::string path_of(int tid, const Schedule& schedule,
                    const std::function<void(model::Model&)>& prepare = {}) {
  const trace::Trace trace = trace::text_trace(schedule.text());
  model::Model model(trace);
  auto& graph = model.use<WakeGraph>();
  if (prepare) prepare(model);
  const Span span = model.run().span.value_or(Span{});
  std::string path;
  walk_critical_path(graph, model.use<model::Threads>().get(tid), span, [&](const Step& step) {
    std::string text = fmt::format("{} {} {}..{}", step.thread.tid, name_of(step.edge),
                                   to_ms(step.span.begin), to_ms(step.span.end));
    walk_preempters(graph, step, [&](const Step& run) { text += fmt::format(" by {}", run.thread.tid); });
    path = path.empty() ? text : text.append(", ").append(path);
  });
  return path;
}

Schedule two_threads() { return Schedule().run(0, 0, 7).run(0, 1, 9).run(10, 0, 0, Schedule::kAsleep); }

TEST(CriticalPath, ATimerIsNoThread) {
  EXPECT_EQ(path_of(7, two_threads().timer(30, 1, 7).run(50, 0, 7).tick(60, 0)),
            "7 running 0..10, 7 timer 10..30, 7 preempted 30..50, 7 running 50..60");
}

TEST(CriticalPath, GoesBackNoFurtherThanTheSleep) {
  EXPECT_EQ(
      path_of(7, two_threads()
                     .run(12, 1, 8)
                     .run(15, 1, 9, Schedule::kAsleep)
                     .wake(20, 1, 7, 0)
                     .run(21, 1, 0, Schedule::kDead)
                     .run(40, 0, 7)),
      "7 running 0..10, 9 running 10..12, 9 preempted 12..15 by 8, 9 running 15..20, 7 preempted 20..40");
}

TEST(CriticalPath, ANewThreadsPastIsItsParents) {
  EXPECT_EQ(path_of(7, two_threads().wake(14, 1, 8, 0).run(14, 0, 8).wake(20, 0, 7, 0)),
            "7 running 0..10, 9 running 10..14, 8 running 14..20");
}

TEST(CriticalPath, ALossIsUnknown) {
  EXPECT_EQ(path_of(7, two_threads().lose(12, 15, 1).wake(20, 1, 7, 0).run(20, 0, 7).tick(30, 0)),
            "7 running 0..10, 7 blocked 10..12, 7 unknown 12..20, 7 running 20..30");
}

TEST(CriticalPath, CutsOutInterrupts) {
  const Schedule schedule =
      two_threads().event(15, 1, "irq_handler_entry").event(16, 1, "irq_handler_exit").wake(20, 1, 7, 0);
  const auto prepare = [](model::Model& model) { model.use<WakeGraph>().show_interrupts(); };
  EXPECT_EQ(path_of(7, schedule, prepare),
            "7 running 0..10, 9 running 10..15, 9 interrupted 15..16, 9 running 16..20");
}

// Any sequence of events, possible or not, as a broken trace could hold.
Schedule random_schedule(unsigned seed) {
  std::mt19937 random(seed);
  const auto pick = [&](int choices) { return static_cast<int>(random() % choices); };
  Schedule schedule;
  for (int step = 0, now = 0; step < 600; ++step, now += pick(3)) {
    const int cpu = pick(3), tid = 10 + pick(6), what = pick(100);
    if (what < 50) {
      schedule.run(now, cpu, pick(5) == 0 ? 0 : tid,
                   what < 1    ? Schedule::kDead
                   : what < 35 ? Schedule::kAsleep
                               : Schedule::kPreempted);
    } else if (what < 90) {
      schedule.wake(now, cpu, tid, pick(3));
    } else if (what < 99) {
      schedule.timer(now, cpu, tid);
    } else {
      schedule.lose(now, now + pick(5), cpu);
    }
  }
  return schedule;
}

TEST(CriticalPath, HasNoGapOrOverlapAndSumsToItsInterval) {
  std::size_t deepest = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    const trace::Trace trace = trace::text_trace(random_schedule(seed).text());
    model::Model model(trace);
    auto& graph = model.use<WakeGraph>();
    model.use<model::Scheduler>().slept.connect([&](const model::Stretch& sleep) {
      const Span span{sleep.span.begin - seed * kMillisecond, sleep.span.end};
      Nanos cursor = span.end;
      walk_critical_path(graph, sleep.thread, span, [&](const Step& step) {
        ASSERT_EQ(step.span.end, cursor) << "seed " << seed;
        ASSERT_GT(step.span.length(), 0) << "seed " << seed;
        cursor = step.span.begin;
        deepest = std::max(deepest, step.depth);
      });
      ASSERT_EQ(cursor, span.begin) << "seed " << seed;
    });
    model.run();
  }
  EXPECT_GE(deepest, 2U);
}

// Each thread wakes the next and exits.
Schedule relay(int threads) {
  Schedule schedule;
  schedule.run(1, 0, 100);
  for (int leg = 1; leg < threads; ++leg)
    schedule.wake(1 + leg, 0, 100 + leg, 0).run(1 + leg, 0, 100 + leg, Schedule::kDead);
  return schedule;
}

TEST(WakeGraph, KeepsOnlyWhatASleepCanReach) {
  const auto segments_kept = [](const Schedule& schedule) {
    const trace::Trace trace = trace::text_trace(schedule.text());
    model::Model model(trace);
    const auto& graph = model.use<WakeGraph>();
    model.run();
    return graph.size();
  };
  EXPECT_LE(segments_kept(relay(10'000)), 1024U);
  const std::size_t beside_a_sleeper =
      segments_kept(relay(10'000).run(0, 1, 7).run(0.5, 1, 0, Schedule::kAsleep));
  EXPECT_GT(beside_a_sleeper, 10'000U);
  EXPECT_LE(beside_a_sleeper, 2 * WakeGraph::kSegmentsPerCpu);
}

// The whole graph of some hosts, on the first one's clock.
struct Whole {
  explicit Whole(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) hosts.push_back(trace::text_trace(text));
    execution = read_execution(hosts);
    execution.traffic.join(execution.graph, 0);
  }
  explicit Whole(const Schedule& schedule) : Whole(std::vector{schedule.text()}) {}

  const Life& life(int tid) const {
    return *std::ranges::find(execution.graph.lives(), tid, [](const Life& life) { return life.thread.tid; });
  }
  PathSummary summary(int tid, double begin_ms, double end_ms,
                      Algorithm algorithm = Algorithm::kBounded) const {
    return summarize_path(execution.graph, hosts,
                          {&life(tid), {from_ms(begin_ms), from_ms(end_ms)}, algorithm, 2, true, true});
  }
  std::string path(int tid, double begin_ms, double end_ms, Algorithm algorithm = Algorithm::kBounded) const {
    std::string text;
    for (const PathSegment& segment : summary(tid, begin_ms, end_ms, algorithm).timeline) {
      text += fmt::format("{}{} {} {:.4g}..{:.4g}", text.empty() ? "" : ", ", segment.life->thread.tid,
                          name_of(segment.edge), to_ms(segment.span.begin), to_ms(segment.span.end));
    }
    return text;
  }

  std::vector<trace::Trace> hosts;
  Execution execution;
};

constexpr std::array kAlgorithms{Algorithm::kBounded, Algorithm::kUnbounded, Algorithm::kForward};

TEST(PapersExamples, AWakeUpInATimerHandlerIsATimerEdge) {
  const Whole whole(Schedule()
                        .run(0, 0, 1234)
                        .run(0, 1, 5678)
                        .run(10, 0, 0, Schedule::kAsleep)
                        .event(20, 1, "timer_hrtimer_expire_entry")
                        .wake(30, 1, 1234, 0)
                        .event(40, 1, "timer_hrtimer_expire_exit")
                        .run(50, 0, 1234));
  for (const Algorithm algorithm : kAlgorithms) {
    EXPECT_EQ(whole.path(1234, 0, 50, algorithm),
              "1234 running 0..10, 1234 timer 10..30, 1234 preempted 30..50");
  }
  EXPECT_EQ(whole.summary(5678, 0, 50).by_state[static_cast<int>(Edge::kInterrupted)], from_ms(20));
}

TEST(PapersExamples, AWakeUpByAThreadJoinsTheTwo) {
  const Whole whole(Schedule()
                        .run(0, 0, 1234)
                        .run(0, 1, 5678)
                        .run(10, 0, 0, Schedule::kAsleep)
                        .wake(20, 1, 1234, 0)
                        .run(30, 1, 0, Schedule::kAsleep)
                        .run(40, 0, 1234));
  EXPECT_EQ(whole.path(1234, 0, 40), "1234 running 0..10, 5678 running 10..20, 1234 preempted 20..40");
  EXPECT_EQ(whole.path(1234, 0, 40, Algorithm::kUnbounded), "5678 running 0..20, 1234 preempted 20..40");
}

// `ls | tail | grep`: sh (1) starts a subshell (2), which starts ls (3), tail (4) and grep (5).
Schedule shell_pipeline() {
  Schedule schedule;
  const auto start = [&](double ms, int cpu, int tid) { schedule.wake(ms, cpu, tid, tid).run(ms, tid, tid); };
  const auto sleep = [&](double ms, int tid) { schedule.run(ms, tid, 0, Schedule::kAsleep); };
  schedule.run(0, 1, 1);
  start(2, 1, 2), sleep(3, 1);
  start(4, 2, 3), start(5, 2, 4), start(6, 2, 5);
  sleep(7, 2), sleep(8, 4), sleep(9, 5);
  start(20, 3, 4), start(30, 4, 5), start(40, 5, 2), start(42, 2, 1);
  return schedule.tick(44, 0);
}

TEST(PapersExamples, ForwardFollowsAPipelineFromItsShell) {
  const Whole whole(shell_pipeline());
  const std::string through_all =
      "1 running 0..2, 2 running 2..4, 3 running 4..20, 4 running 20..30, 5 running 30..40, 2 running "
      "40..42, "
      "1 running 42..44";
  EXPECT_EQ(whole.path(1, 0, 44, Algorithm::kForward), through_all);
  EXPECT_EQ(whole.path(1, 0, 44, Algorithm::kUnbounded), through_all);
}

TEST(PapersExamples, ForwardFindsNoPathThroughASibling) {
  const Whole whole(shell_pipeline());
  EXPECT_FALSE(whole.summary(5, 6, 40, Algorithm::kForward).found);
  EXPECT_EQ(whole.path(5, 6, 40, Algorithm::kUnbounded),
            "3 running 6..20, 4 running 20..30, 5 running 30..40");
  EXPECT_EQ(whole.path(5, 6, 40), "5 running 6..9, 3 running 9..20, 4 running 20..30, 5 running 30..40");
}

// A (7) and B (9) each compute for long, then take a futex for a moment. Chance decides who is first.
Schedule race_for_a_futex(int first, int second) {
  return Schedule()
      .run(0, 0, first)
      .run(0, 1, second)
      .run(98, 1, 0, Schedule::kAsleep)
      .wake(99, 0, second, 1)
      .run(99, 1, second)
      .tick(100, 0);
}

TEST(PapersExamples, OneShortWaitSwingsTheUnboundedPathButNotTheBounded) {
  const Whole won(race_for_a_futex(7, 9)), lost(race_for_a_futex(9, 7));
  EXPECT_EQ(won.path(7, 0, 100, Algorithm::kUnbounded), "7 running 0..100");
  EXPECT_EQ(lost.path(7, 0, 100, Algorithm::kUnbounded), "9 running 0..99, 7 running 99..100");
  EXPECT_EQ(won.path(7, 0, 100), "7 running 0..100");
  EXPECT_EQ(lost.path(7, 0, 100), "7 running 0..98, 9 running 98..99, 7 running 99..100");

  EXPECT_EQ(won.summary(7, 0, 100).comparison->other_thread, 0);
  const PathComparison comparison = *lost.summary(7, 0, 100).comparison;
  EXPECT_EQ(comparison.other_thread, from_ms(98));
  EXPECT_EQ(comparison.moved, from_ms(98));
}

TEST(PapersExamples, TheSlowestWorkerOfEachRoundIsOnThePath) {
  Schedule schedule;
  schedule.run(0, 0, 7).run(0, 1, 8).run(0, 2, 9);
  schedule.run(2, 0, 0, Schedule::kAsleep).run(4, 1, 0, Schedule::kAsleep);
  schedule.wake(10, 2, 7, 0).wake(10, 2, 8, 1).run(10, 0, 7).run(10, 1, 8);
  schedule.run(12, 0, 0, Schedule::kAsleep).run(14, 2, 0, Schedule::kAsleep);
  schedule.wake(20, 1, 7, 0).run(20, 0, 7).tick(21, 0);
  const Whole whole(schedule);
  EXPECT_EQ(whole.path(7, 0, 21),
            "7 running 0..2, 9 running 2..10, 7 running 10..12, 8 running 12..20, 7 running 20..21");
  EXPECT_EQ(whole.path(7, 0, 21, Algorithm::kUnbounded),
            "9 running 0..10, 8 running 10..20, 7 running 20..21");
}

TEST(WholePath, NamesEachKindOfHandler) {
  const auto woken_in = [](const std::string& kind, const std::string& fields,
                           const std::string& work = "x") {
    return Whole(two_threads()
                     .event(19, 1, kind + "_entry " + fields)
                     .event(19, 1, work)
                     .wake(20, 1, 7, 0)
                     .event(21, 1, kind + "_exit"))
        .path(7, 10, 20);
  };
  EXPECT_EQ(woken_in("irq_softirq", "vec=3"), "7 network 10..20");
  EXPECT_EQ(woken_in("irq_softirq", "vec=4"), "7 block-device 10..20");
  EXPECT_EQ(woken_in("irq_handler", "name=i8042"), "7 user-input 10..20");
  EXPECT_EQ(woken_in("irq_handler", "name=radeon"), "7 blocked 10..20");
  EXPECT_EQ(woken_in("timer_hrtimer_expire", "", "block_rq_complete"), "7 block-device 10..20");
}

TEST(WholePath, RanksSegmentsAndPreempters) {
  const Whole whole(
      Schedule().run(0, 0, 7).run(5, 0, 8).run(7, 0, 9).run(15, 0, 7).tick(17, 0).run(21, 0, 0));
  const PathSummary summary = whole.summary(7, 0, 21);
  ASSERT_EQ(summary.longest.size(), 2U);
  EXPECT_EQ(summary.longest[0].span, (Span{from_ms(5), from_ms(15)}));
  EXPECT_EQ(summary.longest[1].span, (Span{from_ms(15), from_ms(21)}));
  ASSERT_EQ(summary.preempters.size(), 2U);
  EXPECT_EQ(summary.preempters[0].life->thread.tid, 9);
  EXPECT_EQ(summary.preempters[0].time, from_ms(8));
}

// A packet as LTTng records it.
std::string packet(int sequence, int acknowledged, int bytes) {
  return fmt::format(
      R"(skbaddr=1 name=eth0 network_header={{"ipv4":{{"ihl":5,"tot_len":{},"transport_header":)"
      R"({{"tcp":{{"seq":{},"ack_seq":{},"data_offset":8}}}}}}}})",
      52 + bytes, sequence, acknowledged);
}

Schedule& receive(Schedule& schedule, double ms, const std::string& fields, int tid) {
  schedule.event(ms, 0, "irq_softirq_entry vec=3").event(ms, 0, "net_if_receive_skb " + fields);
  return schedule.wake(ms, 0, tid, 0).event(ms, 0, "irq_softirq_exit").run(ms, 0, tid);
}

TEST(WholePath, FollowsARequestToAnotherHostAndBack) {
  Schedule client, server;
  client.run(0, 0, 7).event(10, 0, "net_dev_queue " + packet(100, 900, 50)).run(11, 0, 0, Schedule::kAsleep);
  // The reply was cut in two on its way.
  receive(client, 40, packet(2300, 150, 1000), 7).tick(45, 0);
  // The server's clock is 5 seconds ahead, and a packet takes 4 ms.
  server.run(5000, 0, 8).run(5001, 0, 0, Schedule::kAsleep);
  receive(server, 5014, packet(100, 900, 50), 8).event(5036, 0, "net_dev_queue " + packet(900, 150, 2400));
  const Whole whole({client.text(), server.text()});

  const ClockFit clock = *whole.execution.graph.hosts()[1].clock;
  EXPECT_EQ(clock.offset, -5 * kSecond);
  EXPECT_EQ(clock.slack, from_ms(4));
  EXPECT_EQ(whole.path(7, 0, 45),
            "7 running 0..11, 8 network 11..14, 8 running 14..36, 7 network 36..40, 7 running 40..45");
  for (const Algorithm algorithm : {Algorithm::kUnbounded, Algorithm::kForward}) {
    EXPECT_EQ(whole.path(7, 0, 45, algorithm),
              "7 running 0..10, 8 network 10..14, 8 running 14..36, 7 network 36..40, 7 running 40..45");
  }
}

TEST(WholePath, FollowsOnlyThePacketThatWasReceived) {
  const auto path_after = [](const std::string& sent, const std::string& received) {
    Schedule schedule = two_threads().event(15, 1, "net_dev_queue " + sent);
    return Whole(receive(schedule, 20, received, 7)).path(7, 10, 20);
  };
  const std::string followed = "9 running 10..15, 7 network 15..20";
  EXPECT_EQ(path_after("skbaddr=64 name=lo", "skbaddr=64 name=lo"), followed);
  EXPECT_EQ(path_after("skbaddr=64 name=lo", "skbaddr=128 name=lo"), "7 network 10..20");
  EXPECT_EQ(path_after("skbaddr=64 name=eth0", "skbaddr=64 name=eth0"), "7 network 10..20");
  EXPECT_EQ(path_after(packet(100, 900, 50), packet(100, 900, 50)), followed);
  EXPECT_EQ(path_after(packet(100, 900, 50), packet(150, 900, 50)), "7 network 10..20");
  EXPECT_EQ(path_after(packet(100, 900, 50), packet(100, 901, 50)), "7 network 10..20");
}

TEST(WholePath, NamesTheUserFunctionAtEachWait) {
  const ScratchDir dir;
  write_file(dir.path() / "a.s",
             ".type collect, @function\ncollect: .zero 16; .size collect, 16\n"
             ".type fetch, @function\nfetch: .zero 16; .size fetch, 16\n");
  run_checked(
      {.argv = {"g++", "-nostdlib", "-shared", "-Wl,-z,separate-code,-Ttext=0x1000", "a.s", "-o", "app"},
       .directory = dir.path()},
      60 * kSecond);
  const Schedule schedule =
      two_threads().run(12, 1, 0, Schedule::kAsleep).timer(18, 1, 9).run(18, 1, 9).wake(20, 1, 7, 0);
  // perf sees each switch a little after LTTng. A stack starts in the kernel, and may pass unknown code.
  Whole whole(std::vector{schedule.text() + R"(tracer perf
      1 cpu=0 perf:mmap pid=7 start=0x100 len=32 pgoff=4096 filename=/app
      1 cpu=0 perf:mmap pid=9 start=0x100 len=32 pgoff=4096 filename=/app
      10002us cpu=0 sched:sched_switch prev_pid=7 context.pid=7 context.callchain=[-99999,0x900,0x101]
      12002us cpu=1 sched:sched_switch prev_pid=9 context.pid=9 context.callchain=[-99999,0x900,0x111]
      12500us cpu=1 sched:sched_switch prev_pid=9 context.pid=9 context.callchain=[-99999,0x900,0x101])"});
  whole.hosts[0].add_symbol_dir(dir.path());
  const PathSummary summary = whole.summary(7, 0, 20);
  std::string waits;
  for (const WaitSite& site : summary.waits) {
    waits +=
        fmt::format("{} {} x{} {} ms; ", site.life->thread.tid, site.function, site.count, to_ms(site.time));
  }
  EXPECT_EQ(waits, "7 collect x1 10 ms; 9 fetch x1 6 ms; ");
  EXPECT_EQ(summary.longest.at(1).function, "fetch");
}

TEST(ClockFit, RecoversOffsetAndDrift) {
  const ClockFit truth{.pivot = 1'700'000'000 * kSecond, .offset = -3 * kSecond, .drift = 80e-6};
  std::mt19937 random(1);
  std::vector<Crossing> crossings;
  for (int i = 0; i < 2000; ++i) {
    const Nanos own = truth.pivot + i * 30 * kMillisecond;
    const Nanos journey = 100 * kMicrosecond + random() % kMillisecond;
    crossings.push_back({own, truth.aligned(own) + (i % 2 == 0 ? -journey : journey), i % 2 == 0});
  }
  const ClockFit fit = fit_clock(crossings);
  EXPECT_NEAR(fit.drift, truth.drift, 1e-6);
  for (const Crossing& crossing : crossings) {
    ASSERT_LT(std::abs(fit.aligned(crossing.own) - truth.aligned(crossing.own)), 20 * kMicrosecond);
    ASSERT_LE(std::abs(fit.own(fit.aligned(crossing.own)) - crossing.own), 1);
  }
  EXPECT_FALSE(fit_clock({crossings[0], crossings[2]}).slack);
}

// Packets between two such hosts, which need not even arrive after they were sent.
std::string with_random_packets(unsigned seed) {
  Schedule schedule = random_schedule(seed);
  std::mt19937 random(seed);
  for (int ms = 0; ms < 600; ms += 3) {
    const std::string fields = packet(ms / 12 * 10, 1, 10);
    if (random() % 2 == 0) {
      schedule.event(ms, static_cast<int>(random() % 3), "net_dev_queue " + fields);
    } else {
      schedule.event(ms, 1, "irq_softirq_entry vec=3").event(ms, 1, "net_if_receive_skb " + fields);
      schedule.wake(ms, 1, static_cast<int>(10 + random() % 6), 0).event(ms + 0.5, 1, "irq_softirq_exit");
    }
  }
  return schedule.text();
}

TEST(WholePath, HasNoGapOrOverlapAndSumsToItsIntervalByAnyAlgorithm) {
  std::map<Algorithm, int> found;
  int crossed = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Whole whole({with_random_packets(seed), with_random_packets(seed + 100)});
    const ExecutionGraph& graph = whole.execution.graph;
    std::mt19937 random(seed);
    for (const Life& life : graph.lives()) {
      const Nanos begin = life.span.begin + random() % (life.span.length() + 1);
      const Span span{begin, begin + static_cast<Nanos>(random() % (life.span.end - begin + 1))};
      for (const Algorithm algorithm : kAlgorithms) {
        Nanos cursor = span.end;
        const model::Thread* earliest = nullptr;
        walk_critical_path(graph, life, span, algorithm, [&](const Step& step) {
          ASSERT_EQ(step.span.end, cursor) << "seed " << seed;
          ASSERT_GT(step.span.length(), 0) << "seed " << seed;
          cursor = step.span.begin;
          earliest = &step.thread;
          crossed += graph.life_of(step.thread).host != life.host;
        });
        if (algorithm == Algorithm::kForward && earliest == nullptr) continue;
        ASSERT_EQ(cursor, span.begin) << "seed " << seed;
        ASSERT_TRUE(algorithm != Algorithm::kForward || earliest == &life.thread);
        ++found[algorithm];
      }
    }
  }
  EXPECT_GT(crossed, 0);
  EXPECT_GT(found[Algorithm::kForward], 20);
  EXPECT_LT(found[Algorithm::kForward], found[Algorithm::kUnbounded]);
}

TEST(WholePath, FollowsALongChainOfThreadsThatHaveExited) {
  constexpr int kThreads = 20'000;
  const Whole whole(relay(kThreads));
  for (const Algorithm algorithm : {Algorithm::kBounded, Algorithm::kUnbounded}) {
    int expected = 100 + kThreads - 1;
    walk_critical_path(whole.execution.graph, whole.life(expected), {kMillisecond, kThreads * kMillisecond},
                       algorithm, [&](const Step& step) { ASSERT_EQ(step.thread.tid, --expected); });
    EXPECT_EQ(expected, 100);
  }
}

}  // namespace
}  // namespace patlab::analysis
