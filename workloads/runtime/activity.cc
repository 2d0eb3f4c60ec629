#include "runtime/activity.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <sstream>

#include "base/error.h"
#include "base/files.h"

namespace patlab::workloads {

void sleep_until(Nanos time) {
  const timespec until{time / kSecond, time % kSecond};
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) == EINTR) {
  }
}

void sleep_for(Nanos duration) { sleep_until(monotonic_now() + duration); }

void compute(std::int64_t rounds) {
  std::uint64_t state = 1;
  for (std::int64_t i = 0; i < rounds * 64; ++i) {
    state = state * 6364136223846793005U + 1;
    asm volatile("" : "+r"(state));  // Keeps the loop.
  }
}

std::int64_t compute_until(Nanos time) {
  constexpr int kBetweenClockReads = 32;
  std::int64_t rounds = 0;
  for (; monotonic_now() < time; rounds += kBetweenClockReads) compute(kBetweenClockReads);
  return rounds;
}

std::int64_t compute_for(Nanos cpu_time) {
  // The CPU clock costs a system call, so it is read only when the time could be up.
  const Nanos goal = thread_cpu_time() + cpu_time;
  std::int64_t rounds = 0;
  for (Nanos left = cpu_time; left > 0; left = goal - thread_cpu_time()) {
    rounds += compute_until(monotonic_now() + left);
  }
  return rounds;
}

Nanos thread_cpu_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec * kSecond + used.tv_nsec;
}

long voluntary_switches() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

Schedstat schedstat(int tid) {
  const std::string file = fmt::format("/proc/{0}/task/{0}/schedstat", tid == 0 ? gettid() : tid);
  std::istringstream text(read_file(file));
  Schedstat totals;
  if (!(text >> totals.running >> totals.waiting >> totals.slices)) fail("{}: expected three numbers", file);
  return totals;
}

Nanos decile(std::vector<Nanos> lengths, int tenths) {
  std::ranges::sort(lengths);
  return lengths.empty() ? 0 : lengths[lengths.size() * tenths / 10];
}

std::int64_t read_counter(const std::filesystem::path& file, std::string_view key) {
  std::istringstream text(read_file(file));
  for (std::string word; text >> word;) {
    if (word.ends_with(':')) word.pop_back();
    if (word != key) continue;
    while (text.peek() == ' ' || text.peek() == '\t' || text.peek() == ':') text.ignore();
    if (std::int64_t value = 0; text >> value) return value;
  }
  fail("{}: no number for {}", file.string(), key);
}

}  // namespace patlab::workloads
