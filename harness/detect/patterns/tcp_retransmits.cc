#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "detect/detector.h"
#include "model/tcp.h"

namespace patlab::detect {
namespace {

using model::Endpoint;

constexpr Nanos kGap = kSecond;
constexpr Nanos kBurst =
    10 * kMillisecond;  // Retransmits this close to a burst's first repair the same loss.
constexpr Nanos kShortestTimeout = 190 * kMillisecond;  // The kernel's 200 ms, less a timer tick.
constexpr Nanos kLongestTimeout = 120 * kSecond;
constexpr std::size_t kMostNamed = 32;

// One connection's current run of retransmits, from either end.
struct Run {
  Endpoint sender, receiver;
  Span span;
  std::int64_t count = 0, bursts = 0, handshakes = 0;
  Nanos burst_begin = 0;
  Nanos last_pause = 0;
  int backoffs = 0;  // Pauses in a row that were twice the one before.
  int most_backoffs = 0;
  Nanos timed_out = 0, recovering = 0;
  std::optional<Nanos> recovering_since;
  bool in_crowd = false;

  // Waits for the next step of a backoff, which for a SYN starts from one second.
  bool is_over(Nanos now) const {
    const Nanos timeout = count == 1 ? kSecond : std::min(last_pause, kLongestTimeout);
    return now - span.end > std::max(kGap, timeout * 5 / 2);
  }

  void add(const model::Retransmit& retransmit) {
    const Nanos now = retransmit.time;
    handshakes += retransmit.handshake ? 1 : 0;
    if (count++ == 0) span = {now, now};
    if (count == 1 || now - burst_begin >= kBurst) {
      ++bursts;
      burst_begin = now;
      note_pause(now - span.end);
    }
    span.end = now;
  }

  void note_pause(Nanos pause) {
    const double growth = ratio(pause, last_pause);
    backoffs = last_pause >= kShortestTimeout && growth > 1.7 && growth < 2.3 ? backoffs + 1 : 0;
    if (backoffs > 0) timed_out += pause + (backoffs == 1 ? last_pause : 0);
    most_backoffs = std::max(most_backoffs, backoffs);
    last_pause = pause;
  }
};

// The connections between two hosts that suffered at the same time: one cause.
struct Trouble {
  Span span;
  std::vector<Run> worst;
  std::int64_t connections = 0, count = 0, bursts = 0, handshakes = 0;
  Nanos lost = 0;

  void add(const Run& run) {
    span = connections++ == 0 ? run.span : hull(span, run.span);
    count += run.count;
    bursts += run.bursts;
    handshakes += run.handshakes;
    lost += std::max(run.timed_out, run.recovering);
    worst.insert(std::ranges::upper_bound(worst, run.count, std::greater(), &Run::count), run);
    if (worst.size() > kMostNamed) worst.pop_back();
  }
};

struct Path {
  std::map<std::pair<Endpoint, Endpoint>, Run> runs;
  Trouble trouble;
};

class TcpRetransmits final : public Detector {
 public:
  TcpRetransmits(model::Model& model, const Limits& limits)
      : tcp_(model.use<model::Tcp>()),
        min_count_(limits["min_retransmits"]),
        min_bursts_(limits["min_bursts"]),
        min_rate_(limits["min_retransmits_per_second"]),
        min_backoffs_(limits["min_backoffs"]),
        min_crowd_(limits["min_connections"]) {
    tcp_.retransmits.connect([this](const model::Retransmit& retransmit) {
      run_of(retransmit.sender, retransmit.receiver, retransmit.time).add(retransmit);
    });
    tcp_.recoveries.connect([this](const model::RecoveryChange& change) { on_recovery(change); });
    model.every(kGap, [this](Span window) { sweep(window); });
    model.losses.connect([this, needed = tcp_.coverage()](const trace::Loss& loss) {
      if (needed.affected_by(loss)) blind_until_ = std::max(blind_until_, loss.span.end);
    });
    measure(0);
  }

  model::Coverage coverage() const override { return tcp_.coverage(); }

  void finish() override {
    for (auto& [hosts, path] : paths_) {
      for (const auto& [ends, run] : path.runs) settle(path, run);
      conclude(path.trouble);
    }
  }

 private:
  Run& run_of(const Endpoint& sender, const Endpoint& receiver, Nanos now) {
    Path& path = paths_[std::minmax(sender.address, receiver.address)];
    const Run fresh{sender, receiver, {now, now}};
    Run& run = path.runs.try_emplace(std::minmax(sender, receiver), fresh).first->second;
    if (run.is_over(now)) settle(path, std::exchange(run, fresh));
    return run;
  }

  void on_recovery(const model::RecoveryChange& change) {
    if (change.recovering) {
      Run& run = run_of(change.sender, change.receiver, change.time);
      if (!run.recovering_since) run.recovering_since = change.time;
      return;
    }
    // Every new connection says that it is not recovering, and must not cost memory.
    const auto path = paths_.find(std::minmax(change.sender.address, change.receiver.address));
    if (path == paths_.end()) return;
    const auto run = path->second.runs.find(std::minmax(change.sender, change.receiver));
    if (run == path->second.runs.end()) return;
    const auto since = std::exchange(run->second.recovering_since, std::nullopt);
    if (since && *since >= blind_until_) run->second.recovering += change.time - *since;
  }

  bool is_lossy(const Run& run) const {
    const bool steady = run.count >= min_count_ && run.bursts >= min_bursts_ &&
                        run.count >= min_rate_ * to_seconds(run.span.length());
    return run.count > 0 && (steady || run.most_backoffs >= min_backoffs_ || run.in_crowd);
  }

  void settle(Path& path, const Run& run) {
    measure(run.count);
    if (is_lossy(run)) path.trouble.add(run);
  }

  void sweep(Span window) {
    for (auto entry = paths_.begin(); entry != paths_.end();) {
      Path& path = entry->second;
      mark_crowd(path, window);
      for (auto run = path.runs.begin(); run != path.runs.end();) {
        const bool over = run->second.is_over(window.end);
        if (over) settle(path, run->second);
        run = over ? path.runs.erase(run) : std::next(run);
      }
      const auto is_suffering = [this](const auto& run) { return is_lossy(run.second); };
      if (std::ranges::none_of(path.runs, is_suffering)) conclude(std::exchange(path.trouble, {}));
      entry = path.runs.empty() ? paths_.erase(entry) : std::next(entry);
    }
  }

  // Short connections on a bad path end before any of them has lost much.
  void mark_crowd(Path& path, Span window) const {
    const auto is_recent = [&](const auto& run) {
      return run.second.count > 0 && run.second.span.end >= window.begin;
    };
    if (std::ranges::count_if(path.runs, is_recent) < min_crowd_) return;
    for (auto& run : path.runs) run.second.in_crowd = run.second.in_crowd || is_recent(run);
  }

  void conclude(const Trouble& trouble) {
    if (trouble.connections == 0) return;
    Finding finding{.span = trouble.span, .lost = trouble.lost};
    int backoffs = 0;
    for (const Run& run : trouble.worst) {
      const Party party = socket_party(run.sender.text(), run.receiver.text());
      if (std::ranges::count(finding.culprits, party) == 0) finding.culprits.push_back(party);
      backoffs = std::max(backoffs, run.most_backoffs);
    }
    finding.summary =
        fmt::format("{} retransmitted {} times within {}{}.",
                    finding.culprits.size() == 1 ? describe(finding.culprits)
                                                 : fmt::format("{} connections", trouble.connections),
                    trouble.count, format_duration(trouble.span.length()),
                    trouble.handshakes * 2 > trouble.count ? ", mostly while connecting" : "");
    const auto crossing = [](std::string name, double value, double limit) {
      return Evidence{std::move(name), value, value >= limit ? std::optional(limit) : std::nullopt};
    };
    finding.evidence = {
        crossing("retransmits", trouble.count, min_count_),
        crossing("retransmits_per_second",
                 ratio(trouble.count, to_seconds(std::max(trouble.span.length(), kBurst))), min_rate_),
        crossing("bursts", trouble.bursts, min_bursts_), crossing("backoffs", backoffs, min_backoffs_),
        crossing("connections", trouble.connections, min_crowd_)};
    report(std::move(finding));
  }

  model::Tcp& tcp_;
  double min_count_, min_bursts_, min_rate_, min_backoffs_, min_crowd_;
  Nanos blind_until_ = 0;
  std::map<std::pair<Endpoint::Address, Endpoint::Address>, Path> paths_;
};

const Registration kPattern({
    .name = "tcp-retransmits",
    .summary = "A connection keeps sending the same data again",
    .story =
        "TCP sends again what it takes for lost, and slows down each time. Data behind the gap waits for a "
        "round trip at best, and for a timeout of 200 ms or more at worst.",
    .rule =
        "A connection retransmits again and again in separate bursts, or its timeouts keep doubling, or many "
        "connections between two hosts retransmit at once. One burst is one loss, and is normal. Names the "
        "connections, in one finding for each pair of hosts.",
    .advice = "Find where packets are dropped: `tc -s qdisc`, `ip -s link` and `nstat` on both hosts, then "
              "the path with mtr. `ss -ti` sets the retransmits against all segments sent. If they come "
              "while connecting, check the listener's backlog and any firewall.",
    .signal = "retransmits",
    .thresholds = {{"min_retransmits", 10,
                    "Retransmits on one connection, with pauses of about a second at most"},
                   {"min_bursts", 4, "Bursts, at least 10 ms apart, that they come in"},
                   {"min_retransmits_per_second", 2, "Their mean rate"},
                   {"min_backoffs", 2, "Or: timeouts in a row that double"},
                   {"min_connections", 30,
                    "Or: connections between two hosts that retransmit within a second"}},
    .make = make<TcpRetransmits>,
});

}  // namespace
}  // namespace patlab::detect
