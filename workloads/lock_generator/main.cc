// lock-generator SEED FIRST COUNT runs that many contests, each for a lock of its own, and prints a line of
// JSON for each: the lock, the settings and the witness. `patlab locks --generate` records it.
#include <semaphore.h>
#include <sys/prctl.h>

#include <cmath>
#include <deque>
#include <thread>

#include "base/error.h"
#include "base/json.h"
#include "runtime/activity.h"
#include "runtime/contest.h"

namespace patlab::workloads {
namespace {

constexpr int kFewestThreads = 10;
constexpr int kMostThreads = 1000;
constexpr double kLongestHoldTicks = 4096;
constexpr int kMostRequests = 6000;

// Times are in ticks, so that a slower machine runs the same contests, more slowly.
struct Setting {
  int threads = 0;
  double hold = 0;
  double load = 0;  // The share of the time that the requests would hold the lock if none had to wait.
  double hog = 0;   // Above 0, the first thread's own load.
  bool holds_asleep = false;
  bool pauses_asleep = false;
  std::uint64_t seed = 0;

  double length() const { return std::max(150'000.0, 80 * hold); }
};

Setting draw_setting(std::uint64_t seed, std::uint64_t index) {
  constexpr double kFewestRequests = 12;
  constexpr double kShortestSleepTicks = 512;
  std::seed_seq mixed{seed, index};
  std::mt19937_64 dice(mixed);
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, std::uniform_real_distribution()(dice));
  };
  const auto one_in = [&](unsigned count) { return dice() % count == 0; };
  Setting setting;
  setting.threads = static_cast<int>(between(kFewestThreads, kMostThreads + 1));
  setting.hold = between(1, kLongestHoldTicks);
  setting.load = between(std::max(0.003, kFewestRequests * setting.hold / setting.length()), 30);
  setting.hog = one_in(6) ? between(0.3, 0.99) : 0;
  setting.holds_asleep = one_in(2) && setting.hold >= kShortestSleepTicks;
  setting.pauses_asleep = !one_in(4);
  setting.seed = dice();
  return setting;
}

Contest::Rules rules_for(const Setting& setting, double tick) {
  // Threads that compute between their requests get on only while they have a CPU.
  const int cpus = static_cast<int>(std::thread::hardware_concurrency());
  const int asking = setting.pauses_asleep ? setting.threads : std::min(setting.threads, cpus);
  const double hold = setting.hold * tick;
  const double pause = asking * hold / setting.load;
  return {.hold = static_cast<Nanos>(hold),
          .pause = static_cast<Nanos>(pause),
          .first_pause = static_cast<Nanos>(setting.hog > 0 ? hold * (1 - setting.hog) / setting.hog : pause),
          .holds_asleep = setting.holds_asleep,
          .pauses_asleep = setting.pauses_asleep,
          .most_requests = std::min(kMostRequests, static_cast<int>(setting.length() / setting.hold)),
          .seed = setting.seed};
}

// Starting a thousand threads takes longer than a contest, so all contests share them.
class Pool {
 public:
  Pool() {
    for (int member = 0; member < kMostThreads; ++member) {
      std::thread([this, member, &gate = gates_.emplace_back()] {
        for (;;) {
          while (sem_wait(&gate.open) != 0) {
          }
          contest_->serve(member, window_);
          sem_post(&done_.open);
        }
      }).detach();
    }
  }

  void run(Contest& contest, const Setting& setting, double tick) {
    constexpr double kWakingTicks = 60;
    const auto length = static_cast<Nanos>(setting.length() * tick);
    std::vector<int> members;
    for (int member = 0; member < setting.threads; ++member) {
      if (contest.takes_part(member, length)) members.push_back(member);
    }
    const auto waking = static_cast<Nanos>(kWakingTicks * tick) * std::ssize(members);
    contest_ = &contest;
    window_.begin = monotonic_now() + waking;
    window_.end = window_.begin + length;
    for (const int member : members) sem_post(&gates_[member].open);
    for (std::size_t finished = 0; finished < members.size();) finished += sem_wait(&done_.open) == 0 ? 1 : 0;
  }

 private:
  struct Gate {
    Gate() { sem_init(&open, 0, 0); }
    sem_t open{};
  };
  std::deque<Gate> gates_;
  Gate done_;
  Contest* contest_ = nullptr;
  Span window_;
};

void generate(std::uint64_t seed, std::uint64_t first, std::size_t count) {
  prctl(PR_SET_TIMERSLACK, 1);
  // Never destroyed: its threads wait in it until the process ends.
  static Pool& pool = *new Pool;
  std::deque<std::mutex> locks(count);
  std::deque<Contest> contests;
  double tick = measure_tick();
  for (std::size_t i = 0; i < count; ++i) {
    const Setting setting = draw_setting(seed, first + i);
    pool.run(contests.emplace_back(locks[i], rules_for(setting, tick)), setting, tick);
    tick = std::min(tick, measure_tick());
  }
  for (std::size_t i = 0; i < count; ++i) {
    const Setting setting = draw_setting(seed, first + i);
    const Json line = {{"lock", reinterpret_cast<std::uintptr_t>(&locks[i])},
                       {"threads", setting.threads},
                       {"set_hold_ticks", setting.hold},
                       {"set_load", setting.load},
                       {"witness", contests[i].witness(tick)}};
    fmt::print("{}", json_line(line));
  }
}

}  // namespace
}  // namespace patlab::workloads

int main(int argc, char** argv) try {
  if (argc != 4) patlab::fail("usage: lock-generator SEED FIRST COUNT");
  patlab::workloads::generate(std::stoull(argv[1]), std::stoull(argv[2]), std::stoull(argv[3]));
} catch (const std::exception& error) {
  fmt::print(stderr, "lock-generator: {}\n", error.what());
  return 2;
}
