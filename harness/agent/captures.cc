#include "agent/captures.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/files.h"
#include "base/json.h"
#include "record/description.h"

namespace patlab::agent {
namespace fs = std::filesystem;
namespace {

using Kind = record::LttngEvent::Kind;

constexpr const char* kRingFolder = ".ring";
constexpr int kRingParts = 4;
constexpr std::int64_t kRingKbForEachMs = 2;

std::string label(const record::LttngEvent& event) {
  constexpr std::array kLabels{"tracepoint", "syscall", "probe", "probe"};
  return fmt::format("{} {}", kLabels[static_cast<int>(event.kind)], event.name);
}

}  // namespace

Captures::Captures(Post& post, const record::Adaptation& adaptation, fs::path folder)
    : post_(post), plan_(adaptation.capture.value_or(record::Plan())), folder_(std::move(folder)) {
  if (post.tracers().abilities().lttng_tracepoints.empty()) {
    fail(
        "LTTng's kernel tracer is not available here, so there is nothing to switch on.\n"
        "Fix: run as root with lttng-modules installed, or use --vm or --watch-only.");
  }
  const std::int64_t kb =
      adaptation.ring_kb > 0
          ? adaptation.ring_kb
          : std::clamp<std::int64_t>(kRingKbForEachMs * adaptation.profile.period / kMillisecond, 64, 8192);
  const auto part = static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(kb)) / kRingParts);
  ring_.emplace(
      record::Division{.lttng_tracepoints = {"sched_switch", "sched_waking", "sched_wakeup"}},
      record::Settings{.buffers = {.lttng_subbuffers = kRingParts, .lttng_subbuffer_kb = part}, .ring = true},
      folder_ / kRingFolder);
  ring_->start();
}

Captures::~Captures() {
  recorder_.reset();
  ring_.reset();
  std::error_code ignored;
  if (!name_.empty() && !running_) fs::remove_all(folder_ / name_, ignored);
  fs::remove_all(folder_ / kRingFolder, ignored);
}

Captures::Events Captures::related_to(const analysis::Series& series) {
  Events events;
  for (const std::string& name : series.tracepoints) events.insert({Kind::kTracepoint, name});
  for (const std::string& name : series.syscalls) events.insert({Kind::kSyscall, record::traced_name(name)});
  if (series.probe.empty()) return events;
  events.insert(
      {series.binary.empty() ? Kind::kKernelFunction : Kind::kUserFunction, series.probe, series.binary});
  return events;
}

void Captures::stand_ready() {
  if (recorder_) return;
  name_ = fmt::format("capture-{}", ++count_);
  fs::create_directories(folder_ / name_ / "during");
  recorder_ = post_.arm(plan_, post_.settings(), folder_ / name_ / "during");
}

void Captures::begin() {
  // First, or the start of the tracers would push out what the ring is for.
  if (ring_) ring_->save_ring();
  stand_ready();
  recorder_->start();
  running_ = {name_, {monotonic_now()}};
  const fs::path before = folder_ / name_ / "before";
  fs::create_directories(before);
  for (const fs::directory_entry& saved : fs::directory_iterator(folder_ / kRingFolder))
    fs::rename(saved.path(), before / "lttng");
  write_file(before / "recording.json",
             json_document(record::describe_recording({{"tracers", {"lttng-kernel"}}, {"snapshot", true}})));
}

void Captures::trace(const Events& wanted) {
  if (!running_) begin();
  record::LttngSession* session = recorder_->lttng();
  if (!running_ || session == nullptr) fail("LTTng records none of the capture's events");
  std::erase_if(enabled_, [&](const record::LttngEvent& event) {
    if (!wanted.contains(event)) session->disable(event);
    return !wanted.contains(event);
  });
  for (const record::LttngEvent& event : wanted) {
    if (enabled_.contains(event)) continue;
    const bool first = tried_.insert(event).second;
    try {
      // LTTng takes any name, in case a module brings it later.
      if (event.kind == Kind::kTracepoint &&
          !post_.tracers().abilities().lttng_tracepoints.contains(event.name))
        fail("LTTng has no such tracepoint");
      session->enable(event);
      enabled_.insert(event);
      if (first) running_->enabled.push_back(label(event));
    } catch (const Error& error) {
      if (first) running_->left_out.push_back(fmt::format("{}: {}", label(event), error.what()));
    }
  }
}

std::optional<analysis::AdaptCapture> Captures::end() {
  if (!running_) return std::nullopt;
  running_->span.end = monotonic_now();
  recorder_->stop();
  write_file(folder_ / name_ / "during/recording.json", json_document(recorder_->finish()));
  recorder_.reset();
  post_.tracers().daemon().finish_ending();
  name_.clear();
  tried_.clear();
  enabled_.clear();
  return std::exchange(running_, std::nullopt);
}

}  // namespace patlab::agent
