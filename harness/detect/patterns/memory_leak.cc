#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "detect/detector.h"
#include "model/allocations.h"
#include "model/lock.h"
#include "model/scheduler.h"
#include "model/symbols.h"

namespace patlab::detect {
namespace {

constexpr std::int64_t kKibibyte = 1024;
constexpr std::int64_t kMebibyte = 1024 * kKibibyte;

// The state of a site and of its process at one time.
struct Mark {
  Nanos time = 0;
  std::int64_t allocations = 0;
  std::int64_t blocks = 0;
  std::int64_t unknown_frees = 0;
  std::int64_t naps = 0;
};

// The memory that a site has not given back: marks[i] is since when it has held (i + 1) * step bytes or more.
struct Staircase {
  static constexpr std::int64_t kFinestStep = 8 * kKibibyte;
  static constexpr std::int64_t kMostSteps = 256;

  std::uint64_t site = 0;
  std::int64_t step = kFinestStep;
  std::vector<Mark> marks;

  void rise(std::int64_t bytes, const Mark& now) {
    if (marks.empty()) step = kFinestStep;
    for (; bytes > kMostSteps * step; step *= 2) {
      for (std::size_t i = 1; i < marks.size(); i += 2) marks[i / 2] = marks[i];
      marks.resize(marks.size() / 2);
    }
    marks.resize(bytes / step, now);
  }
  void fall(std::int64_t bytes) {
    while (std::ssize(marks) * step > bytes) marks.pop_back();
  }
  bool reaches_next_step(std::int64_t bytes) const {
    return bytes >= (marks.empty() ? kFinestStep : (std::ssize(marks) + 1) * step);
  }
};

// Every eighth of the time brings at least a quarter of its part of the growth.
bool is_steady(std::span<const Mark> marks) {
  constexpr int kSlices = 8;
  const Nanos length = marks.back().time - marks.front().time + 1;
  std::array<std::size_t, kSlices> steps{};
  for (const Mark& mark : marks) ++steps[(mark.time - marks.front().time) / (length / kSlices + 1)];
  return std::ranges::min(steps) * kSlices * 4 >= marks.size();
}

struct Program {
  std::vector<Staircase> sites;
  std::int64_t unknown_frees = 0;
  std::int64_t naps = 0;  // Times that one of its threads waited for a while, and not for a disk.
  bool started_in_trace = false;
  Party party;
  // A realloc frees before it allocates, so a fall counts only if the next event does not undo it.
  std::optional<std::pair<std::uint32_t, std::int64_t>> pending_fall;

  void settle() {
    if (pending_fall) sites[pending_fall->first].fall(pending_fall->second);
    pending_fall.reset();
  }
};

class MemoryLeak final : public Detector {
 public:
  MemoryLeak(model::Model& model, const Limits& limits)
      : threads_(model.use<model::Threads>()),
        allocations_(model.use<model::Allocations>()),
        symbols_(model.use<model::Symbols>()),
        min_bytes_(limits["min_growth_kib"] * kKibibyte),
        min_batch_bytes_(limits["min_batch_growth_mib"] * kMebibyte),
        min_time_(limits.ms("min_growth_ms")),
        max_plateau_(limits["max_plateau_ratio"]) {
    allocations_.allocated.connect([this](const model::HeapChange& change) { on_allocation(change); });
    allocations_.freed.connect([this](const model::HeapChange& change) {
      Program& program = programs_[change.thread.pid];
      program.settle();
      if (change.site.index < program.sites.size())
        program.pending_fall = {change.site.index, change.site.live_bytes};
    });
    allocations_.freed_unknown.connect(
        [this](const model::ThreadMoment& free) { ++programs_[free.thread.pid].unknown_frees; });
    allocations_.lost.connect([this](const trace::Loss&) {
      for (auto& [pid, program] : programs_) program = {.started_in_trace = program.started_in_trace};
    });
    auto& programs = model.use<model::Programs>();
    programs.started.connect(
        [this](const model::ProgramMoment& start) { programs_[start.pid].started_in_trace = true; });
    programs.ended.connect([this](const model::ProgramMoment& end) {
      if (auto program = programs_.extract(end.pid)) judge(end.pid, program.mapped(), end.time, true);
    });
    auto& scheduler = model.use<model::Scheduler>();
    sees_sleep_ = scheduler.coverage().available();
    scheduling_ = if_present(scheduler.coverage());
    if (allocations_.coverage().available()) {
      scheduler.slept.connect([this](const model::Stretch& sleep) { on_sleep(sleep); });
    }
    model.end.connect([this](Span trace) { trace_end_ = trace.end; });
    measure(0);
  }

  model::Coverage coverage() const override {
    return allocations_.coverage() & symbols_.coverage() & scheduling_;
  }

  void finish() override {
    for (auto& [pid, program] : programs_) judge(pid, program, trace_end_, false);
  }

 private:
  void on_allocation(const model::HeapChange& change) {
    const model::AllocationSite& site = change.site;
    Program& program = programs_[change.thread.pid];
    if (program.pending_fall && program.pending_fall->first == site.index)
      program.pending_fall->second = site.live_bytes;
    program.settle();
    if (site.index >= program.sites.size()) program.sites.resize(site.index + 1);
    Staircase& stairs = program.sites[site.index];
    if (!stairs.reaches_next_step(site.live_bytes)) return;
    stairs.site = site.address;
    stairs.rise(site.live_bytes,
                {change.time, site.allocations, site.live_blocks, program.unknown_frees, program.naps});
    if (!program.party.pid) program.party = threads_.process_party(change.thread);
  }

  void on_sleep(const model::Stretch& sleep) {
    if (sleep.departure != model::Departure::kInterruptible || sleep.cause.waker == model::Waker::kThread)
      return;
    if (const auto program = programs_.find(sleep.thread.pid); program != programs_.end())
      ++program->second.naps;
  }

  // The longest steady climb to the top. The top twentieth may be the ripple of a level that has settled.
  static std::span<const Mark> steady_growth(const Staircase& stairs) {
    constexpr std::size_t kFewestSteps = 16;
    std::span<const Mark> marks(stairs.marks.data(), stairs.marks.size() - stairs.marks.size() / 20);
    for (; marks.size() >= kFewestSteps; marks = marks.subspan(1)) {
      // Steps that came at once with the first are where the climb starts from, and no part of it.
      if (marks[0].time != marks[1].time && is_steady(marks)) return marks;
    }
    return {};
  }

  void judge(std::int32_t pid, Program& program, Nanos end, bool has_ended) {
    constexpr std::int64_t kFewestNaps = 16;
    program.settle();
    for (const Staircase& stairs : program.sites) {
      const std::span<const Mark> growth = steady_growth(stairs);
      if (growth.empty()) continue;
      const Mark &first = growth.front(), &last = growth.back();
      const Nanos length = last.time - first.time;
      const double plateau = ratio(end - last.time, length);
      if (length < min_time_ || plateau > max_plateau_) continue;
      // The site may only be replacing blocks from before the trace.
      const std::int64_t replaced = last.unknown_frees - first.unknown_frees;
      if (replaced > 0 && replaced * 2 >= last.blocks - first.blocks) continue;

      // A job that computes flat out from its start to its exit, such as a compiler, builds its result in
      // memory and leaves the freeing to the kernel. A loop that waits for time or for requests has no such
      // end.
      const bool is_paced = sees_sleep_ && last.naps - first.naps >= kFewestNaps;
      const bool is_batch = (program.started_in_trace || has_ended) && !is_paced;
      const auto bytes = static_cast<double>((&stairs.marks.back() - &first) * stairs.step);
      const double floor = is_batch ? min_batch_bytes_ : min_bytes_;
      if (!is_batch || bytes >= floor) measure(bytes / kKibibyte);
      if (bytes >= floor) report_site(pid, program, stairs, first, bytes, floor, plateau);
    }
  }

  void report_site(std::int32_t pid, const Program& program, const Staircase& stairs, const Mark& first,
                   double bytes, double floor, double plateau) {
    const Mark& last = stairs.marks.back();
    const Span span{first.time, last.time};
    const std::string function = model::function_at(symbols_, pid, stairs.site, span.begin);
    Party site = site_party(pid, function, stairs.site);
    if (stairs.site != 0) site.location = symbols_.location(pid, stairs.site - 1, span.begin);
    const double kib = bytes / kKibibyte;
    const double rate = kib / to_seconds(span.length());
    report({.span = span,
            .culprits = {site},
            .victims = {program.party},
            .summary = fmt::format(
                "The live memory of one call site grew steadily by {:.0f} KiB in {}, {:.0f} KiB a "
                "second, and was not given back. Its {} allocations left {} more live blocks.",
                kib, format_duration(span.length()), rate, last.allocations - first.allocations,
                last.blocks - first.blocks),
            .evidence = {{"growth_kib", kib, floor / kKibibyte},
                         {"growth_ms", to_ms(span.length()), to_ms(min_time_)},
                         {"growth_kib_per_s", rate},
                         {"plateau_ratio", plateau, max_plateau_}},
            .function = function});
  }

  model::Threads& threads_;
  model::Allocations& allocations_;
  model::Symbols& symbols_;
  double min_bytes_, min_batch_bytes_;
  Nanos min_time_;
  double max_plateau_;
  model::Coverage scheduling_;
  bool sees_sleep_ = false;
  Nanos trace_end_ = 0;
  std::map<std::int32_t, Program> programs_;
};

const Registration kPattern({
    .name = "memory-leak",
    .summary = "One call site's live memory keeps growing",
    .story =
        "Blocks that are allocated and never freed add up for as long as the process runs. They push out the "
        "page cache, then cause swapping, and at last an OOM kill.",
    .rule = "Follows the live bytes of each call site. It looks for steady growth that is not given back, "
            "has not levelled off, and does not merely replace blocks from before the trace. A job that "
            "starts or ends within the trace and never pauses has to grow far more. It names the call site.",
    .advice =
        "Find who owns the blocks from this site, and the path on which they are not freed. If they are a "
        "cache or a queue, give it a bound.",
    .signal = "growth_kib",
    .thresholds = {{"min_growth_kib", 512, "Steady growth of one site"},
                   {"min_batch_growth_mib", 64,
                    "The same, in a job that starts or ends in the trace and never pauses"},
                   {"min_growth_ms", 500, "How long the growth lasts"},
                   {"max_plateau_ratio", 0.5,
                    "Time since the growth stopped, over its length: above it has levelled off"}},
    .causes = {"oom-kill"},
    .make = make<MemoryLeak>,
});

}  // namespace
}  // namespace patlab::detect
