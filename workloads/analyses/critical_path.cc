// Rounds in which one thread at a time holds up a leader. Each notes its part by its own clock.
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <sstream>

#include "base/error.h"
#include "base/process.h"
#include "base/span_json.h"
#include "base/stream.h"
#include "runtime/disk.h"
#include "runtime/inducer.h"

namespace patlab::workloads {
namespace {

// A stretch for which the true path is certain.
struct Leg {
  int tid;
  const char* state;
  Span span;
  Nanos preempted = 0;  // Of a run: its length less its CPU time.
};

Leg work(Nanos cpu_time) {
  const Nanos begin = monotonic_now(), used = thread_cpu_time();
  compute_for(cpu_time);
  const Nanos ran = thread_cpu_time() - used, end = monotonic_now();
  return {gettid(), "running", {begin, end}, std::max<Nanos>(0, end - begin - ran)};
}

// A wait of `length` lay somewhere between `before` and now. This much of it is certain.
Leg waited(const char* state, Nanos before, Nanos length) {
  return {gettid(), state, {monotonic_now() - length, before + length}};
}

Leg nap(Nanos length) {
  const Nanos before = monotonic_now();
  sleep_until(before + length);
  return waited("timer", before, length);
}

// The leader and its rounds. Only the thread whose turn it is may add a leg.
class Play {
 public:
  explicit Play(Stage& stage)
      : stage_(stage), cpu_(stage.pick(2)), step_(stage.ms("step_ms")), random_(stage.random()()) {
    legs_.reserve(1 << 12);
  }

  Stage& stage() const { return stage_; }
  int other_cpu() const { return 1 - cpu_; }
  Nanos step() const { return step_; }
  // Between a half and one and a half steps.
  Nanos some_time() { return step_ / 2 + static_cast<Nanos>(random_() % step_); }
  bool over() const { return over_; }
  void add(const Leg& leg) { legs_.push_back(leg); }

  void add_to_cast(int tid) { cast_.push_back(tid); }
  void helper(int cpu, const std::function<void()>& body) {
    add_to_cast(stage_.thread({.cpu = cpu}, body).tid());
  }
  // It is running when the leader's timers and interrupts come, and has no part in the path.
  void add_decoy() { stage_.decoy({.cpu = cpu_}); }

  // The others' legs count from when the leader waits for them.
  void await(const std::function<void()>& others) {
    waiting_since_ = monotonic_now();
    others();
  }

  // The leader is real-time, so that no helper that it wakes keeps it from going to sleep.
  Truth perform(const std::function<void()>& round, const std::function<void()>& dismiss) {
    const Actor& leader = stage_.thread({.cpu = cpu_, .fifo_priority = 1}, [&] {
      while (monotonic_now() < stage_.timeline().end) {
        add(work(step_ / 4));
        const std::size_t first = legs_.size();
        round();
        for (Leg& leg : std::span(legs_).subspan(first))
          leg.span.begin = std::max(leg.span.begin, waiting_since_);
      }
      over_ = true;
      dismiss();
    });
    add_to_cast(leader.tid());
    return truth_of(leader, stage_.perform().cause());
  }

 private:
  Truth truth_of(const Actor& leader, Span cause) {
    // The lead-in has warmed everything up.
    std::erase_if(legs_,
                  [&](const Leg& leg) { return leg.span.length() <= 0 || overlap(leg.span, cause) == 0; });
    if (legs_.empty()) fail("no round fell between onset and relief");
    const Span span{legs_.front().span.begin, legs_.back().span.end};
    Json legs = Json::array();
    Nanos certain = 0;
    for (const Leg& leg : legs_) {
      put_span(
          legs.emplace_back(Json{{"tid", leg.tid}, {"state", leg.state}, {"preempted_ns", leg.preempted}}),
          leg.span);
      certain += leg.span.length();
    }
    return {.span = span,
            .victims = {leader.thread()},
            .witness = {{"certain_share", ratio(certain, span.length())}, {"legs", legs_.size()}},
            .details = {{"leader", leader.tid()}, {"cast", cast_}, {"legs", legs}}};
  }

  Stage& stage_;
  int cpu_;
  Nanos step_;
  std::mt19937_64 random_;
  std::vector<Leg> legs_;
  std::vector<int> cast_;
  Nanos waiting_since_ = 0;
  std::atomic<bool> over_ = false;
};

Truth timer(Play& play) {
  play.add_decoy();
  return play.perform([&] { play.add(nap(2 * play.some_time())); }, [] {});
}

Truth disk(Play& play) {
  constexpr std::int64_t kBytes = 128 * kKiB;
  const Nanos service_time = 2 * play.some_time();
  const Fd device = Disk(play.stage(), {.service_time = service_time}).open(O_RDONLY | O_DIRECT);
  void* buffer = shared_memory(kBytes);
  play.add_decoy();
  const auto round = [&] {
    const Nanos before = monotonic_now();
    checked(read(device.get(), buffer, kBytes), "read");
    play.add(waited("block-device", before, service_time));
  };
  return play.perform(round, [] {});
}

// In the control the leader sets the chain going, but does not wait for it.
Truth futex_chain(Play& play) {
  const bool awaited = play.stage().induced();
  constexpr int kLinks = 3;
  std::array<sem_t, kLinks + 1> turns{};
  const std::array<Nanos, kLinks> lengths{play.some_time(), play.some_time(), play.some_time()};
  for (sem_t& turn : turns) sem_init(&turn, 0, 0);
  for (int link = 0; link < kLinks; ++link) {
    play.helper(play.other_cpu(), [&, link] {
      for (bool last = false; !last; sem_post(&turns[link + 1])) {
        sem_wait(&turns[link]);
        last = play.over();
        const Leg leg = work(last ? 0 : lengths[link]);
        if (awaited && !last) play.add(leg);
      }
    });
  }
  play.add_decoy();
  const auto round = [&] {
    sem_post(&turns.front());
    if (!awaited) return play.add(nap(5 * play.step()));
    play.await([&] { sem_wait(&turns.back()); });
  };
  return play.perform(round, round);
}

Truth barrier(Play& play) {
  constexpr int kWorkers = 4;
  pthread_barrier_t gate;
  pthread_barrier_init(&gate, nullptr, kWorkers + 1);
  std::array<Leg, kWorkers> shares{};
  int slowest = 0;
  for (int worker = 0; worker < kWorkers; ++worker) {
    play.helper(worker % 2, [&, worker] {
      for (pthread_barrier_wait(&gate); !play.over(); pthread_barrier_wait(&gate)) {
        shares[worker] = work(worker == slowest ? 3 * play.step() : play.step() / 3);
        pthread_barrier_wait(&gate);
      }
    });
  }
  const auto round = [&] {
    slowest = static_cast<int>(play.some_time() % kWorkers);
    pthread_barrier_wait(&gate);
    play.await([&] { pthread_barrier_wait(&gate); });
    play.add(std::ranges::max(shares, {}, [](const Leg& leg) { return leg.span.end; }));
  };
  return play.perform(round, [&] { pthread_barrier_wait(&gate); });
}

// Both ends of a TCP connection over a slow link. The namespace ends with the process.
std::pair<Fd, Fd> connect_slowly(Stage& stage, Nanos delay) {
  checked(unshare(CLONE_NEWNET), "unshare");
  stage.run({"ip", "link", "set", "lo", "up"});
  stage.run({"tc", "qdisc", "add", "dev", "lo", "root", "netem", "delay", fmt::format("{}ms", to_ms(delay))});
  const Fd listener(checked(socket(AF_INET, SOCK_STREAM, 0), "socket"));
  checked(listen(listener.get(), 1), "listen");
  sockaddr address{};
  socklen_t size = sizeof address;
  checked(getsockname(listener.get(), &address, &size), "getsockname");
  Fd client(checked(socket(AF_INET, SOCK_STREAM, 0), "socket"));
  checked(connect(client.get(), &address, size), "connect");
  return {std::move(client), Fd(checked(accept(listener.get(), nullptr, nullptr), "accept"))};
}

Truth rpc(Play& play) {
  const Nanos delay = play.step();
  const auto ends = connect_slowly(play.stage(), delay);
  const Fd &client = ends.first, &server = ends.second;
  // A message is the time at which it was sent.
  const auto say = [](const Fd& end) {
    const Nanos now = monotonic_now();
    checked(send(end.get(), &now, sizeof now, 0), "send");
  };
  const auto hear = [&](const Fd& end) {
    Nanos sent = 0;
    if (checked(recv(end.get(), &sent, sizeof sent, MSG_WAITALL), "recv") == 0) return false;
    play.add(waited("network", sent, delay));
    return true;
  };
  play.helper(play.other_cpu(), [&] {
    while (hear(server)) {
      play.add(work(play.some_time()));
      play.add(nap(play.some_time()));
      say(server);
    }
  });
  play.add_decoy();
  const auto round = [&] {
    say(client);
    play.await([&] { hear(client); });
  };
  return play.perform(round, [&] { shutdown(client.get(), SHUT_WR); });
}

// Each stage spins for as many microseconds as the line says, logs when, and passes the line on.
constexpr const char* kPipeline = R"(
stage() {
  while read -r -N 8 length; do
    begin=${EPOCHREALTIME/./}
    while end=${EPOCHREALTIME/./}; ((end < begin + length)); do :; done
    echo "$BASHPID $begin $end" >&2
    printf %8d $((length * 4 / 5))
  done
}
stage | stage | stage)";

std::string read_some(const Fd& pipe) {
  std::array<char, 512> text{};
  const auto size = checked(read(pipe.get(), text.data(), text.size()), "read");
  if (size == 0) fail("the pipeline has ended");
  return {text.data(), static_cast<std::size_t>(size)};
}

Nanos read_clock(clockid_t clock) {
  timespec now{};
  checked(clock_gettime(clock, &now), "clock_gettime");
  return now.tv_sec * kSecond + now.tv_nsec;
}

// The least of some readings is the one that was not interrupted.
Nanos wall_clock_lead() {
  Nanos lead = INT64_MAX;
  for (int reading = 0; reading < 10; ++reading) {
    const Nanos monotonic = monotonic_now();
    lead = std::min(lead, read_clock(CLOCK_REALTIME) - monotonic);
  }
  return lead;
}

Truth pipeline(Play& play) {
  auto input = make_pipe(), output = make_pipe(), log = make_pipe();
  // As batch jobs, the stages do not preempt the one that woke them, which their CPU times are too coarse to
  // show.
  const auto settle = [&] {
    place({.cpu = play.other_cpu()});
    const sched_param none{};
    return sched_setscheduler(0, SCHED_BATCH, &none) == 0;
  };
  const Process shell({.argv = {"bash", "-c", kPipeline},
                       .environment = {{"LD_PRELOAD", ""}, {"LC_ALL", "C"}},
                       .fds = {{0, input.first.get()}, {1, output.second.get()}, {2, log.second.get()}},
                       .prepare = settle});
  output.second.close();
  const Nanos lead = wall_clock_lead();
  std::map<int, Nanos> cpu_times;
  const auto round = [&] {
    write_all(input.second.get(), fmt::format("{:8}", 3 * play.some_time() / 2 / kMicrosecond),
              "the pipeline");
    play.await([&] { read_some(output.first); });
    std::istringstream lines(read_some(log.first));
    int pid = 0;
    for (Nanos begin = 0, end = 0; lines >> pid >> begin >> end;) {
      clockid_t clock{};
      if (clock_getcpuclockid(pid, &clock) != 0) fail("a stage of the pipeline has ended");
      const Span span{begin * kMicrosecond - lead, end * kMicrosecond - lead};
      const Nanos used = read_clock(clock), ran = used - std::exchange(cpu_times[pid], used);
      play.add({pid, "running", span, std::max<Nanos>(0, span.length() - ran)});
    }
  };
  round();  // Waits for the shell to start, and tells its stages.
  for (const auto& [pid, time] : cpu_times) play.add_to_cast(pid);
  play.add_decoy();
  return play.perform(round, [] {});
}

Truth induce(Stage& stage) {
  const std::map<std::string, Truth (*)(Play&)> forms{{"pipeline", pipeline}, {"barrier", barrier},
                                                      {"futex", futex_chain}, {"timer", timer},
                                                      {"disk", disk},         {"rpc", rpc}};
  const auto form = forms.find(stage.form());
  if (form == forms.end()) fail("there is no form '{}'", stage.form());
  Play play(stage);
  return form->second(play);
}

const Registration kInducer({"critical-path", induce});

}  // namespace
}  // namespace patlab::workloads
