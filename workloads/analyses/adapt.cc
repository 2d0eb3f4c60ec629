#include <fcntl.h>
#include <poll.h>
#include <sys/select.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "runtime/disk.h"
#include "runtime/inducer.h"

namespace patlab::workloads {
namespace {

// The calls of a request that a change can slow.
enum Call : std::uint8_t { kParse, kQuery, kRender, kSubmit, kFlip, kUpstream, kCache, kDisk, kCalls };

struct Target {
  std::string_view kind;
  Nanos usual;
  std::vector<std::string> path;  // Below handle_request, down to the call itself.
};

const std::array<Target, kCalls>& targets() {
  static const std::array<Target, kCalls> kTargets{
      {{"function", 1200 * kMicrosecond, {"parse_request"}},
       {"function", 1500 * kMicrosecond, {"build_page", "query_index"}},
       {"function", 1300 * kMicrosecond, {"build_page", "render_text"}},
       {"driver", 1200 * kMicrosecond, {"show_page", "submit_frame", "write", "submit_store"}},
       {"driver", 1300 * kMicrosecond, {"show_page", "flip_frame", "write", "flip_store"}},
       {"syscall", 700 * kMicrosecond, {"ask_upstream", "ppoll"}},
       {"syscall", 600 * kMicrosecond, {"ask_cache", "pselect6"}},
       {"disk", 1000 * kMicrosecond, {"load_record", "pread64"}}}};
  return kTargets;
}

// How long each call takes, and when: noise, a slow wander, one-off spikes, and the change.
class Weather {
 public:
  Weather(Stage& stage, Call changed, double factor)
      : stage_(stage),
        random_(stage.random()()),
        changed_(changed),
        factor_(stage.induced() ? factor : 1),
        drifts_(stage.form().find("drift") != std::string::npos) {}

  Nanos length(Call call) {
    constexpr double kNoise = 0.15;
    constexpr double kMemory = 0.98;
    constexpr double kWander = 0.012;
    const Nanos now = monotonic_now();
    wander_[call] = kMemory * wander_[call] + kWander * normal_(random_);
    const double times = change(call, now) * std::exp(wander_[call] + kNoise * normal_(random_));
    return static_cast<Nanos>(times * static_cast<double>(targets()[call].usual)) + spike(call, now);
  }

  // When the call has become twice as long.
  Nanos doubled() const {
    const Span cause = stage_.timeline().cause();
    return cause.begin + (drifts_ && factor_ > 2 ? std::llround(ratio(cause.length(), factor_ - 1)) : 0);
  }
  int spikes() const { return spikes_; }

 private:
  double change(Call call, Nanos now) const {
    const Timeline& timeline = stage_.timeline();
    if (call != changed_ || !timeline.in_cause(now)) return 1;
    return 1 + (factor_ - 1) * (drifts_ ? ratio(now - timeline.onset, timeline.cause().length()) : 1);
  }

  Nanos spike(Call call, Nanos now) {
    const auto draw = [&](Nanos least) { return least + static_cast<Nanos>(random_() % least); };
    if (next_spike_ == 0) next_spike_ = now + draw(stage_.ms("spike_gap_ms")) / 2;
    if (now < next_spike_ || call != spiked_) return 0;
    next_spike_ = now + draw(stage_.ms("spike_gap_ms"));
    spiked_ = static_cast<Call>(random_() % kDisk);
    ++spikes_;
    return draw(20 * kMillisecond);
  }

  Stage& stage_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  Call changed_;
  double factor_;
  bool drifts_;
  std::array<double, kCalls> wander_{};
  Nanos next_spike_ = 0;
  Call spiked_ = changed_ == kDisk ? kQuery : changed_;
  int spikes_ = 0;
};

constexpr std::int64_t kLargestRequest = 256 * kKiB;
constexpr std::int64_t kLargestRead = 64 * kLargestRequest;

struct Service {
  Weather weather;
  Fd submit = Fd::open("/sys/kernel/patlab_screen/submit", O_WRONLY);
  Fd flip = Fd::open("/sys/kernel/patlab_screen/flip", O_WRONLY);
  Fd log = Fd::open("/dev/null", O_WRONLY);
  int log_lines = 0;
  Fd disk;
  void* buffer = nullptr;
  std::int64_t rounds = 0;  // Of arithmetic: the useful work.
  std::array<Nanos, kCalls> took{};
};

[[gnu::always_inline]] inline void work_for(Service& service, Nanos length) {
  constexpr int kBetweenClockReads = 8192;
  std::uint64_t state = 1;
  for (const Nanos end = monotonic_now() + length; monotonic_now() < end; ++service.rounds) {
    for (int i = 0; i < kBetweenClockReads; ++i) {
      state = state * 6364136223846793005U + 1;
      asm volatile("" : "+r"(state));
    }
  }
}

[[gnu::always_inline]] inline void call_driver(const Fd& file, Nanos length) {
  std::array<char, 24> text{};
  const char* end = std::to_chars(text.begin(), text.end(), length / kMicrosecond).ptr;
  checked(write(file.get(), text.data(), end - text.data()), "the driver");
}

timespec timeout_of(Nanos length) { return {length / kSecond, length % kSecond}; }

[[gnu::noinline]] void parse_request(Service& service) { work_for(service, service.weather.length(kParse)); }
[[gnu::noinline]] void query_index(Service& service) { work_for(service, service.weather.length(kQuery)); }
[[gnu::noinline]] void render_text(Service& service) { work_for(service, service.weather.length(kRender)); }
[[gnu::noinline]] void submit_frame(Service& service) {
  call_driver(service.submit, service.weather.length(kSubmit));
}
[[gnu::noinline]] void flip_frame(Service& service) {
  call_driver(service.flip, service.weather.length(kFlip));
}

[[gnu::noinline]] void ask_upstream(Service& service) {
  const timespec timeout = timeout_of(service.weather.length(kUpstream));
  ppoll(nullptr, 0, &timeout, nullptr);
}

[[gnu::noinline]] void ask_cache(Service& service) {
  const timespec timeout = timeout_of(service.weather.length(kCache));
  pselect(0, nullptr, nullptr, nullptr, &timeout, nullptr);
}

// A long read is many requests, which queue for a disk that serves one at a time.
[[gnu::noinline]] void load_record(Service& service) {
  const std::int64_t requests = service.weather.length(kDisk) / targets()[kDisk].usual;
  const std::int64_t bytes = requests < 3 ? 64 * kKiB : std::min(requests * kLargestRequest, kLargestRead);
  checked(pread(service.disk.get(), service.buffer, bytes, 0), "pread");
}

[[gnu::noinline]] void write_log(Service& service) {
  for (int line = 0; line < service.log_lines; ++line)
    checked(write(service.log.get(), "served\n", 7), "log");
}

// Most of a real program's functions are short and seldom called.
template <int kNumber>
[[gnu::noinline]] void plugin(Service& service) {
  work_for(service, (100 + kNumber) * kMicrosecond);
}

template <int... kNumbers>
constexpr auto plugins(std::integer_sequence<int, kNumbers...>) {
  return std::array{plugin<kNumbers>...};
}

[[gnu::always_inline]] inline void timed(Service& service, Call call, void (*function)(Service&)) {
  const Nanos began = monotonic_now();
  function(service);
  service.took[call] = monotonic_now() - began;
}

[[gnu::noinline]] void build_page(Service& service) {
  timed(service, kQuery, query_index);
  timed(service, kRender, render_text);
}

[[gnu::noinline]] void show_page(Service& service) {
  timed(service, kSubmit, submit_frame);
  timed(service, kFlip, flip_frame);
}

[[gnu::noinline]] void handle_request(Service& service, std::uint64_t number) {
  static constexpr auto kPlugins = plugins(std::make_integer_sequence<int, 100>());
  timed(service, kParse, parse_request);
  timed(service, kCache, ask_cache);
  if (service.disk) timed(service, kDisk, load_record);
  timed(service, kUpstream, ask_upstream);
  build_page(service);
  kPlugins[number % kPlugins.size()](service);
  show_page(service);
  write_log(service);
  asm volatile("");  // Keeps this frame, which a jump to the last call would drop.
}

// A form is a kind and a shape, and may go on, as in "driver-drift-2", for other draws on the same seed.
Call choose_call(const std::string& form, std::mt19937_64& random) {
  std::vector<Call> fitting;
  for (int call = 0; call < kCalls; ++call) {
    if (form.starts_with(targets()[call].kind)) fitting.push_back(static_cast<Call>(call));
  }
  if (fitting.empty()) fail("the form '{}' starts with none of function, driver, syscall and disk", form);
  return fitting[random() % fitting.size()];
}

double median(const std::vector<Nanos>& lengths) { return static_cast<double>(decile(lengths, 5)); }

Truth induce(Stage& stage) {
  stage.random().seed(stage.random()() ^ std::hash<std::string>()(stage.form()));
  const Call changed = choose_call(stage.form(), stage.random());
  const double factor = stage.number("factor") * std::uniform_real_distribution(1.0, 1.5)(stage.random());
  Service service{.weather = {stage, changed, factor}, .log_lines = stage.count("log_lines")};
  std::optional<Disk> disk;
  if (changed == kDisk) {
    disk.emplace(stage, Disk::Traits{targets()[kDisk].usual, 1, 0, "mq-deadline"});
    service.disk = disk->open(O_RDONLY | O_DIRECT);
    service.buffer = shared_memory(kLargestRead);
  }

  std::vector<Nanos> during, otherwise;
  const Timeline& timeline = stage.timeline();
  const auto end = [&] { return std::max(timeline.end, timeline.start + stage.ms("total_ms")); };
  const Actor& server = stage.thread({}, [&, random = std::mt19937_64(stage.random()())]() mutable {
    for (Nanos now = monotonic_now(), until = end(); now < until; now = monotonic_now()) {
      handle_request(service, random());
      (timeline.in_cause(now) ? during : otherwise).push_back(service.took[changed]);
    }
  });
  stage.perform();

  const Nanos length = end() - timeline.start;
  const auto requests = during.size() + otherwise.size();
  std::vector<std::string> path = targets()[changed].path;
  path.insert(path.begin(), "handle_request");
  Truth truth{.span = timeline.cause(),
              .culprits = {disk ? disk->party() : function_party(path.back())},
              .victims = {server.thread()},
              .witness = {{"slowdown", ratio(median(during), median(otherwise))},
                          {"fault_share", ratio(timeline.cause().length(), length)},
                          {"spikes", service.weather.spikes()},
                          {"requests_per_s", ratio(requests, to_seconds(length))},
                          {"rounds_per_s", ratio(service.rounds, to_seconds(length))}},
              .details = {{"path", path}, {"doubled_ns", service.weather.doubled()}}};
  if (disk) truth.details["finding"] = "io-scheduler-overhead";
  return truth;
}

const Registration kInducer({"adapt", induce});

}  // namespace
}  // namespace patlab::workloads
