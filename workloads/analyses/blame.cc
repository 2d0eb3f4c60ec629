#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.h"
#include "runtime/disk.h"
#include "runtime/inducer.h"

namespace patlab::workloads {
namespace {

constexpr int kAreas = 3;
constexpr int kJobs = 6;
constexpr int kSteps = 18;
constexpr Nanos kShort = 200 * kMicrosecond;
constexpr std::int64_t kLargestRequest = 256 * kKiB;

// How the program waits: briefly, or for long.
struct Waiter {
  std::string kind;
  std::function<void(bool slow)> wait;
  std::function<void()> finish = [] {};
};

// One call from the top of the program to the wait that all its functions share.
struct Route {
  int area, job, step;
  bool slow = false;
};

// The assembly keeps the compiler from merging the instances, or dropping their frames for a jump.
template <int kNumber>
[[gnu::noinline]] void step(const Route& route, const Waiter& waiter) {
  waiter.wait(route.slow);
  asm volatile("" ::"i"(kNumber));
}

template <int... kNumbers>
constexpr auto steps(std::integer_sequence<int, kNumbers...>) {
  return std::array{step<kNumbers>...};
}

template <int kNumber>
[[gnu::noinline]] void job(const Route& route, const Waiter& waiter) {
  static constexpr auto kCallees = steps(std::make_integer_sequence<int, kSteps>());
  kCallees[route.step](route, waiter);
  asm volatile("" ::"i"(kNumber));
}

template <int kNumber>
[[gnu::noinline]] void area(const Route& route, const Waiter& waiter) {
  static constexpr std::array kCallees{job<0>, job<1>, job<2>, job<3>, job<4>, job<5>};
  kCallees[route.job](route, waiter);
  asm volatile("" ::"i"(kNumber));
}

Waiter timeouts(Stage& stage) {
  return {"syscall", [delay = stage.ms("delay_ms")](bool slow) {
            const timespec timeout{0, slow ? delay : kShort};
            ppoll(nullptr, 0, &timeout, nullptr);
          }};
}

// Wakes a more urgent process on its own CPU, which computes for as long as it is told.
Waiter preemptions(Stage& stage, int cpu) {
  constexpr eventfd_t kStop = 1;
  const int orders = checked(eventfd(0, 0), "eventfd");
  stage.process({.cpu = cpu, .fifo_priority = 1}, [orders] {
    for (eventfd_t length = 0; eventfd_read(orders, &length) == 0 && length != kStop;)
      compute_until(monotonic_now() + static_cast<Nanos>(length));
  });
  return {"sched",
          [orders, delay = stage.ms("delay_ms")](bool slow) { eventfd_write(orders, slow ? delay : kShort); },
          [orders] { eventfd_write(orders, kStop); }};
}

// A slow read is many requests, which queue for a disk that serves one at a time.
Waiter reads(Stage& stage) {
  constexpr Nanos kService = kMillisecond;
  const Disk disk(stage, {.service_time = kService, .depth = 1, .scheduler = "mq-deadline"});
  const std::int64_t large = std::max<std::int64_t>(1, stage.ms("delay_ms") / kService) * kLargestRequest;
  void* buffer = shared_memory(large);
  return {"block", [=, device = std::make_shared<Fd>(disk.open(O_RDONLY | O_DIRECT))](bool slow) {
            checked(pread(device->get(), buffer, slow ? large : 64 * kKiB, 0), "pread");
          }};
}

// Each step is reached by two routes, through different jobs.
std::vector<Route> lay_out_routes(std::mt19937_64& random) {
  std::array<int, kSteps> order;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  std::vector<Route> routes;
  for (int i = 0; i < 2 * kSteps; ++i) {
    const int job = (i + i / kSteps) % kJobs;
    routes.push_back({(i / kJobs + job) % kAreas, job, order[i % kSteps]});
  }
  return routes;
}

// Every round is in another order, so that a stall of the machine is no one function's.
std::vector<Route> plan_calls(Stage& stage, const std::vector<Route>& routes, const Route& chosen,
                              std::mt19937_64& random) {
  constexpr int kExtraCalls = 12;
  std::vector<Route> calls;
  for (int round = 0; round < stage.count("rounds"); ++round) {
    std::vector<Route> own = routes;
    if (stage.induced()) own[&chosen - routes.data()].slow = true;
    if (stage.near_miss()) {
      own.insert(own.end(), kExtraCalls, chosen);
      // Spread evenly, so that no seed makes one function slow by chance.
      for (const std::size_t turn : {3 * round, 3 * round + 1, 3 * round + 2})
        own[turn * 7 % own.size()].slow = true;
    }
    std::ranges::shuffle(own, random);
    calls.insert(calls.end(), own.begin(), own.end());
  }
  return calls;
}

Truth induce(Stage& stage) {
  // A form's name may go on, as in "disk-2", for another layout on the same seed.
  const std::string& form = stage.form();
  std::mt19937_64 random(stage.random()() ^ std::hash<std::string>()(form));
  const std::vector<Route> routes = lay_out_routes(random);
  const Route& chosen = routes[random() % routes.size()];
  const std::vector<Route> calls = plan_calls(stage, routes, chosen, random);
  const int cpu = stage.pick(2);
  const Waiter waiter = form.starts_with("disk")  ? reads(stage)
                        : form.starts_with("cpu") ? preemptions(stage, cpu)
                                                  : timeouts(stage);

  std::vector<Nanos> on_route, elsewhere;
  on_route.reserve(calls.size());
  elsewhere.reserve(calls.size());
  stage.thread({.cpu = cpu}, [&] {
    static constexpr std::array kCallees{area<0>, area<1>, area<2>};
    for (const Route& call : calls) {
      const Nanos began = monotonic_now();
      kCallees[call.area](call, waiter);
      (call.step == chosen.step && call.job == chosen.job ? on_route : elsewhere)
          .push_back(monotonic_now() - began);
    }
    waiter.finish();
  });
  stage.perform();

  const std::string planted = fmt::format("step<{}>", chosen.step);
  return {.culprits = {function_party(planted)},
          .witness = {{"extra_ms", to_ms(decile(on_route, 5) - decile(elsewhere, 5))},
                      {"slow_calls", std::ranges::count(calls, true, &Route::slow)}},
          .details = {
              {"kind", waiter.kind},
              {"path", {fmt::format("area<{}>", chosen.area), fmt::format("job<{}>", chosen.job), planted}}}};
}

const Registration kInducer({"blame", induce});

}  // namespace
}  // namespace patlab::workloads
