#include "record/lttng.h"

#include <absl/strings/ascii.h>
#include <lttng/lttng.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <memory>

#include "base/error.h"
#include "record/overlay.h"

namespace patlab::record {
namespace {

constexpr Nanos kDaemonTime = 60 * kSecond;
constexpr Nanos kPollPeriod = 10 * kMillisecond;

void require(int result, std::string_view action) {
  if (result < 0) fail("LTTng cannot {}: {}", action, lttng_strerror(result));
}

template <std::size_t kSize>
void set_name(char (&field)[kSize], std::string_view name) {
  field[name.copy(field, kSize - 1)] = '\0';
}

// One session's kernel or user-space side.
class Domain {
 public:
  Domain(const char* session, lttng_domain_type type)
      : domain_{.type = type,
                .buf_type = type == LTTNG_DOMAIN_KERNEL ? LTTNG_BUFFER_GLOBAL : LTTNG_BUFFER_PER_UID},
        handle_(lttng_create_handle(session, &domain_), lttng_destroy_handle) {
    if (!handle_) throw std::bad_alloc();
  }

  lttng_handle* handle() const { return handle_.get(); }

  void add_channel(const Buffers& buffers, bool ring) {
    const std::unique_ptr<lttng_channel, void (*)(lttng_channel*)> channel(lttng_channel_create(&domain_),
                                                                           lttng_channel_destroy);
    if (!channel) throw std::bad_alloc();
    set_name(channel->name, kLttngChannel);
    channel->enabled = 1;
    channel->attr.overwrite = ring ? 1 : 0;
    channel->attr.subbuf_size = std::uint64_t{1024} * buffers.lttng_subbuffer_kb;
    channel->attr.num_subbuf = buffers.lttng_subbuffers;
    if (ring) channel->attr.output = LTTNG_EVENT_MMAP;
    // The kernel tracer looks for full sub-buffers on a timer, and its default lets a burst overrun them.
    if (domain_.type == LTTNG_DOMAIN_KERNEL) channel->attr.read_timer_interval = 50'000;
    lttng_channel_set_monitor_timer_interval(channel.get(), 0);
    require(lttng_enable_channel(handle(), channel.get()), "make a channel");
  }

  int enable(lttng_event_type type, std::string_view name) const {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): no flags is 0.
    lttng_event event{.type = type, .loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL, .loglevel = -1};
    set_name(event.name, name);
    return lttng_enable_event(handle(), &event, kLttngChannel);
  }

 private:
  lttng_domain domain_;
  std::unique_ptr<lttng_handle, void (*)(lttng_handle*)> handle_;
};

using EventPointer = std::unique_ptr<lttng_event, void (*)(lttng_event*)>;

EventPointer describe(const LttngEvent& wanted) {
  // A function's events are named after its symbol, with room for "_entry".
  constexpr std::size_t kLongestName = 200;
  constexpr std::array kTypes{LTTNG_EVENT_TRACEPOINT, LTTNG_EVENT_SYSCALL, LTTNG_EVENT_FUNCTION,
                              LTTNG_EVENT_USERSPACE_PROBE};
  EventPointer event(lttng_event_create(), lttng_event_destroy);
  if (!event) throw std::bad_alloc();
  event->type = kTypes[static_cast<int>(wanted.kind)];
  event->loglevel = -1;
  std::string name = wanted.name.substr(0, kLongestName);
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  set_name(event->name, wanted.kind >= LttngEvent::Kind::kKernelFunction ? "probe_" + name : name);
  if (wanted.kind == LttngEvent::Kind::kKernelFunction) set_name(event->attr.probe.symbol_name, wanted.name);
  return event;
}

}  // namespace

LttngDaemon::LttngDaemon(const Settings& settings) {
  running_ = lttng_session_daemon_alive() == 1;
  if (running_ || !find_program("lttng-sessiond")) return;
  ours_.emplace(Launch{.argv = {"lttng-sessiond", "--quiet"}, .prepare = settings.prepare});
  const Deadline deadline(kDaemonTime);
  while (!running_ && !ours_->has_ended()) {
    if (deadline.left() == 0) deadline.expire("lttng-sessiond did not start");
    pause_for(kPollPeriod);
    running_ = lttng_session_daemon_alive() == 1;
  }
}

void LttngDaemon::begin_ending(const std::string& session) {
  finish_ending();
  const lttng_error_code code = lttng_destroy_session_ext(session.c_str(), &ending_);
  if (code != LTTNG_OK) require(-code, "end its session");
}

void LttngDaemon::finish_ending() {
  if (ending_ == nullptr) return;
  lttng_destruction_handle_wait_for_completion(ending_, static_cast<int>(kDaemonTime / kMillisecond));
  lttng_destruction_handle_destroy(std::exchange(ending_, nullptr));
}

LttngDaemon::~LttngDaemon() {
  finish_ending();
  if (ours_) ours_->stop(SIGTERM, 10 * kSecond);
}

std::set<std::string> LttngDaemon::kernel_tracepoints() const {
  std::set<std::string> names;
  if (!running_) return names;
  lttng_event* events = nullptr;
  const int count = lttng_list_tracepoints(Domain(nullptr, LTTNG_DOMAIN_KERNEL).handle(), &events);
  for (int i = 0; i < count; ++i) names.insert(events[i].name);
  std::free(events);
  return names;
}

LttngSession::Name::~Name() {
  if (!text.empty()) lttng_destroy_session_no_wait(text.c_str());
}

LttngSession::LttngSession(const Division& division, const Settings& settings,
                           const std::filesystem::path& folder)
    : ring_(settings.ring) {
  const std::string name = fmt::format("patlab-{}-{}", getpid(), monotonic_now());
  const std::string url = "file://" + std::filesystem::absolute(folder).string();
  require((ring_ ? lttng_create_session_snapshot : lttng_create_session)(name.c_str(), url.c_str()),
          "make a session");
  name_.text = name;
  if (division.uses_lttng_kernel()) enable_kernel(division, settings.buffers);
  if (!division.lttng_user_events.empty()) enable_user(division, settings.buffers);
}

void LttngSession::enable_kernel(const Division& division, const Buffers& buffers) {
  Domain kernel(name_.text.c_str(), LTTNG_DOMAIN_KERNEL);
  kernel.add_channel(buffers, ring_);
  for (const std::string& name : division.lttng_tracepoints) {
    require(kernel.enable(LTTNG_EVENT_TRACEPOINT, name), "enable " + name);
    fixed_.insert({LttngEvent::Kind::kTracepoint, name});
  }
  // A call that this architecture lacks is refused, and left out.
  for (const std::string& name : division.lttng_syscalls) {
    kernel.enable(LTTNG_EVENT_SYSCALL, name);
    fixed_.insert({LttngEvent::Kind::kSyscall, name});
  }
}

bool LttngSession::is_fixed(const LttngEvent& event) const {
  return fixed_.contains(event) || fixed_.contains({event.kind, "*"});
}

void LttngSession::enable(const LttngEvent& wanted) {
  if (is_fixed(wanted)) return;
  const EventPointer event = describe(wanted);
  if (wanted.kind == LttngEvent::Kind::kUserFunction) {
    // The daemon looks the symbol up in the file as it is now, so another build does no harm.
    auto* lookup = lttng_userspace_probe_location_lookup_method_function_elf_create();
    auto* place = lttng_userspace_probe_location_function_create(beneath_overlay(wanted.binary).c_str(),
                                                                 wanted.name.c_str(), lookup);
    if (place == nullptr) {
      lttng_userspace_probe_location_lookup_method_destroy(lookup);
      fail("{} cannot be read", wanted.binary);
    }
    require(lttng_event_set_userspace_probe_location(event.get(), place), "place it");
  }
  require(lttng_enable_event(Domain(name_.text.c_str(), LTTNG_DOMAIN_KERNEL).handle(), event.get(),
                             kLttngChannel),
          "enable it");
}

void LttngSession::disable(const LttngEvent& wanted) {
  if (is_fixed(wanted)) return;
  const EventPointer event = describe(wanted);
  // The daemon refuses to disable a user function's probe by its type.
  if (wanted.kind == LttngEvent::Kind::kUserFunction) event->type = LTTNG_EVENT_ALL;
  require(lttng_disable_event_ext(Domain(name_.text.c_str(), LTTNG_DOMAIN_KERNEL).handle(), event.get(),
                                  kLttngChannel, nullptr),
          "disable " + wanted.name);
}

void LttngSession::save_ring() {
  require(lttng_snapshot_record(name_.text.c_str(), nullptr, 0), "save its buffers");
}

void LttngSession::enable_user(const Division& division, const Buffers& buffers) {
  Domain user(name_.text.c_str(), LTTNG_DOMAIN_UST);
  user.add_channel(buffers, ring_);
  for (const auto type : {LTTNG_EVENT_CONTEXT_VTID, LTTNG_EVENT_CONTEXT_VPID}) {
    lttng_event_context context{.ctx = type};
    require(lttng_add_context(user.handle(), &context, nullptr, kLttngChannel), "add a context");
  }
  for (const std::string& name : division.lttng_user_events) {
    require(user.enable(LTTNG_EVENT_TRACEPOINT, name), "enable " + name);
  }
}

void LttngSession::start() { require(lttng_start_tracing(name_.text.c_str()), "start"); }

void LttngSession::stop() {
  // A ring has long overwritten the first dump.
  if (ring_) require(lttng_regenerate_statedump(name_.text.c_str()), "dump the state");
  require(lttng_stop_tracing_no_wait(name_.text.c_str()), "stop");
}

void LttngSession::finish(LttngDaemon& daemon, const Deadline& deadline) {
  if (ring_) save_ring();
  // The library's own wait looks only five times a second.
  while (const int pending = lttng_data_pending(name_.text.c_str())) {
    require(pending, "flush");
    if (deadline.left() == 0) deadline.expire("LTTng did not write its trace");
    pause_for(kPollPeriod);
  }
  daemon.begin_ending(std::exchange(name_.text, {}));
}

}  // namespace patlab::record
