#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <tuple>

#include "detect/detector.h"
#include "detect/lock_episodes.h"
#include "model/locks.h"
#include "model/symbols.h"

namespace patlab::detect {
namespace {

struct Skew : LockCost {
  std::int64_t requests = 0;
  double sibling_requests = 0;  // Their mean.
  std::int64_t siblings = 0;

  void merge(const Skew& other) {
    LockCost::merge(other);
    requests += other.requests;
    sibling_requests += other.sibling_requests;
    siblings = std::max(siblings, other.siblings);
  }
  double skew() const { return static_cast<double>(requests) / std::max(sibling_requests, 1.0); }
};

// How often one call site took one lock.
struct Use {
  Nanos window = 0;
  std::int64_t requests = 0;  // In that window.
};
using Uses = absl::flat_hash_map<std::uint64_t, Use>;

// A helper function gives unrelated locks one call site. The locks of one table also lie at multiples of one
// distance from each other. Returns those that do, or none if they are the minority.
std::vector<std::uint64_t> siblings_of(std::uint64_t lock, const Uses& uses) {
  constexpr std::uint64_t kLargestTable = 1 << 20;
  std::vector<std::uint64_t> all;
  for (const auto& [address, use] : uses) all.push_back(address);
  std::ranges::sort(all);
  std::uint64_t stride = UINT64_MAX;
  for (std::size_t i = 1; i < all.size(); ++i) stride = std::min(stride, all[i] - all[i - 1]);
  const std::size_t strangers = std::erase_if(all, [&](std::uint64_t other) {
    const std::uint64_t distance = std::max(lock, other) - std::min(lock, other);
    return distance == 0 || distance % stride != 0 || distance / stride > kLargestTable;
  });
  if (strangers > all.size()) all.clear();
  return all;
}

class AsymmetricContention final : public Detector {
 public:
  AsymmetricContention(model::Model& model, const Limits& limits)
      : locks_(model.use<model::Locks>()),
        symbols_(model.use<model::Symbols>()),
        min_skew_(limits["min_skew"]),
        min_siblings_(limits["min_siblings"]),
        min_requests_(limits["min_requests"]),
        min_share_(limits["min_wait_share"]),
        min_time_(limits.ms("min_wait_ms")),
        episodes_(model, {[this](Skew& window) { return is_skewed(window); },
                          [this](const Skew& episode) {
                            return episode.time >= min_time_ && episode.skew() >= min_skew_ &&
                                   static_cast<double>(episode.requests) >= min_requests_;
                          }}) {
    locks_.held.connect([this](const model::LockHold& hold) { on_hold(hold); });
    model.every(LockEpisodes<Skew>::kWindow, [this](Span window) { start_window(window.end); });
    measure(1);
  }

  model::Coverage coverage() const override { return locks_.coverage() & symbols_.coverage(); }

  // A bad hash may favour several buckets, and is still one cause.
  void finish() override {
    std::map<Site, std::vector<const Skew*>> tables;
    for (const auto& [lock, skew] : episodes_.finish()) tables[{lock.pid, skew.site}].push_back(&skew);
    for (auto& [site, hot] : tables) {
      std::ranges::stable_sort(hot, std::greater(), &Skew::time);
      report_table(hot);
    }
  }

 private:
  using Site = std::pair<std::int32_t, std::uint64_t>;

  void on_hold(const model::LockHold& hold) {
    Use& use = uses_[{hold.lock.id.pid, hold.site}][hold.lock.id.address];
    if (use.window != window_) use = {window_};
    ++use.requests;
    if (hold.waited == 0) return;
    episodes_[hold.lock.id].add(hold.thread, hold.wait(), hold.waited, hold.site);
  }

  // Locks that are long out of use are forgotten.
  void start_window(Nanos now) {
    constexpr Nanos kMemory = 10 * kSecond;
    if (window_ / kMemory != now / kMemory) {
      for (auto& [site, uses] : uses_) {
        absl::erase_if(uses, [&](const auto& use) { return window_ - use.second.window > kMemory; });
      }
      absl::erase_if(uses_, [](const auto& site) { return site.second.empty(); });
    }
    window_ = now;
  }

  bool is_skewed(Skew& window) {
    if (window.share() < min_share_) return false;
    Uses& uses = uses_[{window.lock.pid, window.site}];
    const std::vector<std::uint64_t> siblings = siblings_of(window.lock.address, uses);
    if (static_cast<double>(siblings.size()) < min_siblings_ || siblings.empty()) return false;
    const auto requests_of = [&](std::uint64_t lock) {
      return uses[lock].window == window_ ? uses[lock].requests : 0;
    };
    window.siblings = std::ssize(siblings);
    window.requests = requests_of(window.lock.address);
    for (const std::uint64_t lock : siblings)
      window.sibling_requests += ratio(requests_of(lock), window.siblings);
    measure(window.skew());
    return static_cast<double>(window.requests) >= min_skew_ * window.sibling_requests;
  }

  void report_table(const std::vector<const Skew*>& hot) {
    const Skew& hottest = *hot.front();
    Skew all;
    for (const Skew* skew : hot) all.merge(*skew);
    Finding finding = all.finding(symbols_);
    finding.culprits.clear();
    for (const Skew* skew : hot) finding.culprits.push_back(skew->finding(symbols_).culprits.front());
    finding.episodes = hottest.episodes;
    finding.summary = fmt::format(
        "One of {} sibling locks had {:.1f} times the mean requests of the others, and threads waited {} for "
        "it.",
        hottest.siblings + 1, hottest.skew(), format_duration(hottest.time));
    finding.evidence = {{"skew", hottest.skew(), min_skew_},
                        {"requests", static_cast<double>(hottest.requests), min_requests_},
                        {"siblings", static_cast<double>(hottest.siblings), min_siblings_},
                        {"wait_share", hottest.share(), min_share_},
                        {"wait_ms", to_ms(hottest.time), to_ms(min_time_)}};
    report(std::move(finding));
  }

  model::Locks& locks_;
  model::Symbols& symbols_;
  double min_skew_, min_siblings_, min_requests_, min_share_;
  Nanos min_time_;
  LockEpisodes<Skew> episodes_;
  absl::flat_hash_map<Site, Uses> uses_;
  Nanos window_ = 0;
};

const Registration kPattern({
    .name = "asymmetric-contention",
    .summary = "One of a table's locks takes most of the load",
    .story = "Splitting a lock into one for each bucket helps only if the keys spread over the buckets. With "
             "a bad hash or a popular key, threads queue on one lock while its siblings lie idle.",
    .rule =
        "Siblings are locks that one call site takes and that lie at regular distances in memory. Among them "
        "it looks for a lock that threads wait for and that has several times the others' mean number of "
        "requests. It names the hot lock.",
    .advice =
        "Mix the key's bits before choosing a bucket. If one key is hot by nature, split or cache its data: "
        "more buckets will not help.",
    .signal = "skew",
    .thresholds = {{"min_skew", 4, "The hot lock's requests over the mean of its siblings'"},
                   {"min_siblings", 3, "Other locks in the table"},
                   {"min_requests", 30,
                    "Requests for the hot lock in one episode, so that the skew is no accident"},
                   {"min_wait_share", 0.08,
                    "Part of one thread's time that goes into waiting for the hot lock"},
                   {"min_wait_ms", 50, "Waiting for the hot lock in one episode"}},
    .causes = {"lock-bottleneck", "busy-waiting"},
    .make = make<AsymmetricContention>,
});

}  // namespace
}  // namespace patlab::detect
