#include "testing/synthetic.h"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "testing/turns.h"

namespace patlab::testing {
using namespace turns;
namespace {

// What the kernel writes for a tracepoint.
std::string raw_of(const Step& at) {
  constexpr char kIrqsOff = 1, kInHardIrq = 9;
  std::string raw;
  put_payload(put(raw, static_cast<std::uint16_t>(at.kind + 1), at.kind == kSwitch ? kIrqsOff : kInHardIrq,
                  char{0}, at.running),
              at, false);
  return raw;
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
