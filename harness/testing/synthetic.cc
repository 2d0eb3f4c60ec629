#include "testing/synthetic.h"

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "trace/perf/writer.h"

namespace patlab::testing {
namespace {

namespace fs = std::filesystem;
using trace::perf::put;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using Name = std::array<char, 16>;

enum Kind : U32 { kIrqEntry, kWaking, kWakeup, kIrqExit, kSwitch, kKinds };
constexpr const char* kNames[] = {"irq_handler_entry", "sched_waking", "sched_wakeup", "irq_handler_exit",
                                  "sched_switch"};
constexpr Nanos kTurn = 100 * kMicrosecond;

struct Step {
  Kind kind;
  Nanos time;
  int cpu;
  int running;
  int next;
};

Nanos start_of(U64 turn) { return 100 * kSecond + static_cast<Nanos>(turn) * kTurn; }

// Times are whole microseconds, as in ftrace's text, and uneven, so that the CPUs interleave.
Step step(const Scenario& scenario, U64 turn, int cpu, U32 kind) {
  const U64 jitter = ((turn * kKinds + kind) * 2654435761U + cpu * 40503U) * 0x9E3779B97F4A7C15 >> 60;
  const auto thread = [&](U64 at) {
    return 1000 + cpu * scenario.threads + static_cast<int>(at % scenario.threads);
  };
  return {static_cast<Kind>(kind), start_of(turn) + static_cast<Nanos>(20 * kind + jitter) * kMicrosecond,
          cpu, thread(turn), thread(turn + 1)};
}

Name name_of(int tid) {
  Name name{};
  fmt::format_to_n(name.data(), name.size() - 1, "job {}", tid);
  return name;
}

// Three of the frames vary with the turn.
std::vector<U64> stack_of(const Scenario& scenario, U64 turn) {
  const std::array<U64, 5> moves = {0, 0, turn % 7, turn % 5, turn % 3};
  std::vector<U64> frames(scenario.frames);
  for (std::size_t i = 0; i < frames.size(); ++i)
    frames[i] = 0x1000 * (i + 1) + (i < moves.size() ? moves[i] : 0);
  return frames;
}

// Calls on_buffer(cpu, first turn, end turn), as the buffers would fill.
void each_buffer(const Scenario& scenario, const auto& on_buffer) {
  for (U64 first = 0; first < scenario.turns; first += scenario.turns_in_a_buffer) {
    for (int cpu = 0; cpu < scenario.cpus; ++cpu)
      on_buffer(cpu, first, std::min(scenario.turns, first + scenario.turns_in_a_buffer));
  }
}

void append(const fs::path& file, std::string_view bytes) {
  write_all(Fd::open(file, O_WRONLY | O_CREAT | O_APPEND).get(), bytes, file.native());
}

// LTTng's priorities are the kernel's minus 100.
void put_payload(std::string& out, const Step& at, bool lttng) {
  const int prio = lttng ? 20 : 120;
  constexpr U32 kNameAt16 = 5 << 16 | 16;
  switch (at.kind) {
    case kIrqEntry: lttng ? put(out, 24, "eth0") : put(out, 24, kNameAt16, "eth0"); break;
    case kIrqExit: put(out, 24, 1); break;
    case kSwitch:
      put(out, name_of(at.running), at.running, prio, U64{1}, name_of(at.next), at.next, prio);
      break;
    default: put(out, name_of(at.next), at.next, prio, at.cpu); break;
  }
}

// What the kernel writes for a tracepoint.
std::string raw_of(const Step& at) {
  constexpr char kIrqsOff = 1, kInHardIrq = 9;
  std::string raw;
  put_payload(put(raw, static_cast<std::uint16_t>(at.kind + 1), at.kind == kSwitch ? kIrqsOff : kInHardIrq,
                  char{0}, at.running),
              at, false);
  return raw;
}

constexpr std::string_view kMetadata = R"(/* CTF 1.8 */
typealias integer { size = 32; align = 8; signed = false; } := u32;
typealias integer { size = 64; align = 8; signed = false; } := u64;
typealias integer { size = 32; align = 8; signed = true; } := i32;
typealias integer { size = 8; align = 8; signed = false; encoding = UTF8; } := chr;
trace {
  major = 1; minor = 8; byte_order = le; uuid = "00000000-0000-4000-8000-000000000001";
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

void write_metadata(const fs::path& folder, const char* tracer, const char* context,
                    std::string_view events) {
  fs::create_directories(folder);
  write_file(folder / "metadata",
             absl::StrReplaceAll(std::string(kMetadata), {{"TRACER", tracer}, {"EVENT_CONTEXT", context}})
                 .append(events));
}

std::vector<trace::perf::Writer::Format> formats() {
  struct Member {
    const char* declaration;
    int size;
  };
  const std::vector<Member> wake = {
      {"char comm[16]", 16}, {"pid_t pid", 4}, {"int prio", 4}, {"int target_cpu", 4}};
  const std::vector<Member> members[] = {{{"int irq", 4}, {"__data_loc char[] name", 4}},
                                         wake,
                                         wake,
                                         {{"int irq", 4}, {"int ret", 4}},
                                         {{"char prev_comm[16]", 16},
                                          {"pid_t prev_pid", 4},
                                          {"int prev_prio", 4},
                                          {"long prev_state", 8},
                                          {"char next_comm[16]", 16},
                                          {"pid_t next_pid", 4},
                                          {"int next_prio", 4}}};
  const char* print_switch =
      R"("prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%ld ==> next_comm=%s next_pid=%d next_prio=%d", )"
      "REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state, REC->next_comm, REC->next_pid, "
      "REC->next_prio";
  const char* print_wake =
      R"("comm=%s pid=%d prio=%d target_cpu=%03d", REC->comm, REC->pid, REC->prio, REC->target_cpu)";
  const char* prints[] = {R"("irq=%d name=%s", REC->irq, __get_str(name))", print_wake, print_wake,
                          R"("irq=%d ret=%d", REC->irq, REC->ret)", print_switch};
  std::vector<trace::perf::Writer::Format> all;
  for (U32 kind = 0; kind < kKinds; ++kind) {
    std::string text = fmt::format("name: {}\nID: {}\nformat:\n", kNames[kind], kind + 1);
    int offset = 0;
    for (const std::vector<Member>& group : {{{"unsigned short common_type", 2},
                                              {"unsigned char common_flags", 1},
                                              {"unsigned char common_preempt_count", 1},
                                              {"int common_pid", 4}},
                                             members[kind]}) {
      for (const auto& [declaration, size] : group) {
        text += fmt::format("\tfield:{};\toffset:{};\tsize:{};\tsigned:{:d};\n", declaration, offset, size,
                            size >= 4);
        offset += size;
      }
      text += '\n';
    }
    all.push_back({kind + 1, kNames[kind][0] == 'i' ? "irq" : "sched",
                   text + fmt::format("print fmt: {}\n", prints[kind])});
  }
  return all;
}

// As perf does: one stream, flushed and cut into records wherever they are full.
void compress(ZSTD_CCtx* stream, trace::perf::Writer& writer) {
  const std::string plain = std::exchange(writer.bytes, "");
  ZSTD_inBuffer in{plain.data(), plain.size(), 0};
  for (std::size_t left = 1; left > 0 || in.pos < in.size;) {
    std::array<char, 500> packed;
    ZSTD_outBuffer out{packed.data(), packed.size(), 0};
    left = ZSTD_compressStream2(stream, &out, &in, ZSTD_e_flush);
    writer.record(trace::perf::kCompressedRecord, {packed.data(), out.pos});
  }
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
  write_metadata(folder, R"(domain = "ust"; tracer_name = "lttng-ust";)",
                 "event.context := struct { i32 _vtid; chr _procname[16]; };", kLogEvent);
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

void write_perf(const Scenario& scenario, const fs::path& file, bool compressed) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> stream(ZSTD_createCCtx(), ZSTD_freeCCtx);
  trace::perf::Writer writer;
  writer.with_callchains = scenario.frames > 0;
  writer.header(formats(),
                {.host = "bench", .kernel_release = "6.1.0", .cpus = scenario.cpus, .machine = "x86_64"},
                CLOCK_MONOTONIC);
  for (int tid = 1000; tid < 1000 + scenario.cpus * scenario.threads; ++tid)
    writer.comm({.pid = tid, .tid = tid}, name_of(tid).data());
  write_file(file, std::exchange(writer.bytes, ""));
  each_buffer(scenario, [&](int cpu, U64 first, U64 end) {
    for (U64 i = first * kKinds; i < end * kKinds; ++i) {
      const Step at = step(scenario, i / kKinds, cpu, i % kKinds);
      writer.sample(at.kind + 1, {at.time, static_cast<U32>(cpu), at.running, at.running}, raw_of(at),
                    stack_of(scenario, i / kKinds));
    }
    if (compressed) compress(stream.get(), writer);
    if (cpu + 1 == scenario.cpus) writer.end_round();
    append(file, std::exchange(writer.bytes, ""));
  });
}

// Version 6.
void write_trace_dat(const Scenario& scenario, const fs::path& file) {
  constexpr U32 kPage = 4096;
  constexpr U64 kTurnsInAPage = 16;
  const U64 pages = (scenario.turns + kTurnsInAPage - 1) / kTurnsInAPage;  // On each CPU.
  std::string out = "\x17\x08\x44tracing6";
  const auto sized = [&](std::string_view text) { put(out, U64{text.size()}) += text; };
  put(out, char{0}, char{0}, char{8}, kPage, "header_page");
  sized(trace::perf::kPageLayout);
  put(out, "header_event", U64{0}, U32{0}, U32{kKinds});
  for (const auto& format : formats()) {
    put(out += format.system, char{0}, U32{1});
    sized(format.text);
  }
  put(out, U32{0}, U32{0});
  std::string names;
  for (int tid = 1000; tid < 1000 + scenario.cpus * scenario.threads; ++tid)
    names += fmt::format("{0} job {0}\n", tid);
  sized(names);
  put(out, scenario.cpus, "flyrecord");
  const U64 start = (out.size() / kPage + 2) * kPage;
  for (int cpu = 0; cpu < scenario.cpus; ++cpu) put(out, start + cpu * pages * kPage, pages * kPage);
  for (U64 page = 0; page < scenario.cpus * pages; ++page) {
    const U64 first = page % pages * kTurnsInAPage;
    std::string events;
    Nanos last = start_of(first);
    for (U64 i = first * kKinds; i < std::min(scenario.turns, first + kTurnsInAPage) * kKinds; ++i) {
      const Step at = step(scenario, i / kKinds, static_cast<int>(page / pages), i % kKinds);
      std::string raw = raw_of(at);
      raw.resize((raw.size() + 3) / 4 * 4);
      put(events, static_cast<U32>(raw.size() / 4 | (at.time - std::exchange(last, at.time)) << 5)) += raw;
    }
    out.resize(start + page * kPage);
    put(out, start_of(first), U64{events.size()}) += events;
  }
  out.resize(start + scenario.cpus * pages * kPage);
  write_file(file, out);
}

void write_ftrace(const Scenario& scenario, const fs::path& file) {
  std::string text = "# tracer: nop\n#\n";
  std::vector<Step> steps(scenario.cpus);
  for (U64 i = 0; i < scenario.turns * kKinds; ++i) {
    for (int cpu = 0; cpu < scenario.cpus; ++cpu) steps[cpu] = step(scenario, i / kKinds, cpu, i % kKinds);
    std::ranges::stable_sort(steps, {}, &Step::time);
    for (const Step& at : steps) {
      text += fmt::format("        job {0}-{0}    [{1:03}] {2} {3}.{4:06}: {5}: ", at.running, at.cpu,
                          at.kind == kSwitch ? "d..2." : "d.h1.", at.time / kSecond,
                          at.time % kSecond / kMicrosecond, kNames[at.kind]);
      if (at.kind == kIrqEntry || at.kind == kIrqExit) {
        text += at.kind == kIrqEntry ? "irq=24 name=eth0\n" : "irq=24 ret=handled\n";
      } else if (at.kind == kSwitch) {
        text += fmt::format(
            "prev_comm=job {0} prev_pid={0} prev_prio=120 prev_state=S ==> next_comm=job {1} next_pid={1} "
            "next_prio=120\n",
            at.running, at.next);
      } else {
        text += fmt::format("comm=job {0} pid={0} prio=120 target_cpu={1:03}\n", at.next, at.cpu);
      }
    }
  }
  write_file(file, text);
}

}  // namespace patlab::testing
