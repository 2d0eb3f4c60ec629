#include <absl/strings/str_replace.h>

#include "base/files.h"
#include "testing/turns.h"

namespace patlab::testing {
using namespace turns;
namespace {

constexpr std::string_view kMetadata = R"(/* CTF 1.8 */
typealias integer { size = 32; align = 8; signed = false; } := u32;
typealias integer { size = 64; align = 8; signed = false; } := u64;
typealias integer { size = 32; align = 8; signed = true; } := i32;
typealias integer { size = 8; align = 8; signed = false; encoding = UTF8; } := chr;
trace {
  major = 1; minor = 8; byte_order = le; uuid = "00000000-0000-4000-8000-00000000000NUMBER";
  packet.header := struct { u32 magic; u32 stream_id; u64 stream_instance_id; };
};
env { hostname = "bench"; TRACER };
clock { name = "monotonic"; freq = 1000000000; offset = 1700000000000000000; };
typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := time64;
stream {
  id = 0;
  packet.context := struct {
    time64 timestamp_begin; time64 timestamp_end; u64 content_size; u64 packet_size;
    u64 packet_seq_num; u64 events_discarded; u32 cpu_id;
  };
  event.header := struct {
    enum : integer { size = 5; align = 1; signed = false; } { compact = 0 ... 30, extended = 31 } id;
    variant <id> {
      struct { integer { size = 27; align = 1; signed = false; map = clock.monotonic.value; } timestamp; } compact;
      struct { u32 id; time64 timestamp; } extended;
    } v;
  } align(8);
  EVENT_CONTEXT
};
)";

constexpr std::string_view kKernelEvents = R"(
struct wake { chr _comm[16]; i32 _tid; i32 _prio; i32 _target_cpu; };
event { name = "irq_handler_entry"; id = 0; stream_id = 0; fields := struct { i32 _irq; string _name; }; };
event { name = "sched_waking"; id = 1; stream_id = 0; fields := struct wake; };
event { name = "sched_wakeup"; id = 2; stream_id = 0; fields := struct wake; };
event { name = "irq_handler_exit"; id = 40; stream_id = 0; fields := struct { i32 _irq; i32 _ret; }; };
event {
  name = "sched_switch"; id = 4; stream_id = 0;
  fields := struct {
    chr _prev_comm[16]; i32 _prev_tid; i32 _prev_prio; u64 _prev_state;
    chr _next_comm[16]; i32 _next_tid; i32 _next_prio;
  };
};
)";

constexpr std::string_view kLogEvent = R"(
event {
  name = "app:log"; id = 0; stream_id = 0;
  fields := struct { string _logger; string _file; i32 _line; string _function; string _message; };
};
)";

constexpr std::string_view kPreloadEvents = R"(
struct request { u64 _lock; u64 _site; u32 _kind; };
event { name = "patlab:lock_wait"; id = 0; stream_id = 0; fields := struct request; };
event { name = "patlab:lock_acquire"; id = 1; stream_id = 0; fields := struct request; };
event { name = "patlab:alloc"; id = 2; stream_id = 0; fields := struct { u64 _ptr; u64 _size; u64 _site; }; };
event { name = "patlab:free"; id = 3; stream_id = 0; fields := struct { u64 _ptr; }; };
event { name = "patlab:lock_release"; id = 4; stream_id = 0; fields := struct { u64 _lock; }; };
)";
constexpr const char* kUserTracer = R"(domain = "ust"; tracer_name = "lttng-ust";)";

// Calls put_event(events, step, turn) for each event, and wraps those of a buffer in a packet.
void write_packets(const Scenario& scenario, const fs::path& folder, const auto& put_event) {
  each_buffer(scenario, [&](int cpu, U64 first, U64 end) {
    std::string events;
    for (U64 i = first * kKinds; i < end * kKinds; ++i)
      put_event(events, step(scenario, i / kKinds, cpu, i % kKinds), i / kKinds);
    constexpr U64 kHeaderBytes = 68;
    const U64 bits = 8 * (kHeaderBytes + events.size());
    std::string packet;
    put(packet, U32{0xC1FC1FC1}, U32{0}, static_cast<U64>(cpu), start_of(first), start_of(end), bits, bits,
        first / scenario.turns_in_a_buffer, U64{0}, cpu);
    append(folder / fmt::format("channel_{}", cpu), packet + events);
  });
}

void write_metadata(const fs::path& folder, std::string_view tracer, const char* context,
                    std::string_view events) {
  fs::create_directories(folder);
  write_file(folder / "metadata",
             absl::StrReplaceAll(std::string(kMetadata), {{"TRACER", std::string(tracer)},
                                                          {"NUMBER", tracer == kUserTracer ? "2" : "1"},
                                                          {"EVENT_CONTEXT", context}})
                 .append(events));
}

}  // namespace

void write_ctf(const Scenario& scenario, const fs::path& folder) {
  write_metadata(
      folder, R"(domain = "kernel"; kernel_release = "6.1.0"; tracer_name = "lttng-modules";)",
      scenario.frames > 0 ? "event.context := struct { u32 __length; u64 _callstack_user[__length]; };" : "",
      kKernelEvents);
  write_packets(scenario, folder, [&](std::string& events, Step at, U64 turn) {
    if (scenario.relay) at.kind = std::array{kIrqEntry, kIrqExit, kWaking, kWakeup, kSwitch}[at.kind];
    at.kind == kIrqExit ? put(events, char{31}, U32{40}, at.time)
                        : put(events, static_cast<U32>(at.kind | at.time << 5));
    if (scenario.frames > 0) put(events, scenario.frames);
    for (const U64 frame : stack_of(scenario, turn)) put(events, frame);
    put_payload(events, at, true);
  });
}

void write_strings(const Scenario& scenario, const fs::path& folder) {
  write_metadata(folder, kUserTracer, "event.context := struct { i32 _vtid; chr _procname[16]; };",
                 kLogEvent);
  write_packets(scenario, folder, [&](std::string& events, const Step& at, U64 turn) {
    const auto text = [&](std::string_view words) { put(events += words, char{0}); };
    put(events, static_cast<U32>(at.time << 5), at.running, name_of(at.running));
    text("shop.orders");
    text(fmt::format("src/orders/{}.cc", kNames[at.kind]));
    put(events, static_cast<int>(turn % 900));
    text(kNames[turn % kKinds]);
    text(fmt::format("GET /orders/{} by \"{}\"{:.>{}}", turn, at.next, "", at.time / kMicrosecond % 48));
  });
}

void write_locking(const Scenario& scenario, const fs::path& folder) {
  write_ctf(scenario, folder / "kernel");
  write_metadata(folder / "ust", kUserTracer, "event.context := struct { i32 _vtid; i32 _vpid; };",
                 kPreloadEvents);
  write_packets(scenario, folder / "ust", [&](std::string& events, const Step& at, U64 turn) {
    constexpr U64 kSite = 0x401000, kLiveBlocks = 1000;
    const U64 cpu = at.cpu;
    const U64 lock = 0x10000000 + 64 * (turn * 7919 % scenario.locks * scenario.cpus + cpu);
    const auto block = [&](U64 number) { return (cpu + 1) << 40 | number << 6; };
    put(events, static_cast<U32>(at.kind | at.time << 5), at.running, 1000);
    switch (static_cast<U32>(at.kind)) {
      case 2: put(events, block(turn + kLiveBlocks), U64{48}, kSite + turn % 50); break;
      case 3: put(events, block(turn)); break;
      case 4: put(events, lock); break;
      default: put(events, lock, kSite, U32{0}); break;
    }
  });
}

}  // namespace patlab::testing
