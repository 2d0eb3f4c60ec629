#include "record/live_trace.h"

#include <sys/utsname.h>

#include <array>
#include <bit>
#include <cstring>
#include <deque>
#include <fstream>
#include <sstream>

#include "analysis/adapt_calls.h"
#include "base/stream.h"
#include "record/stack_sampler.h"
#include "trace/reader.h"
#include "trace/state.h"

namespace patlab::record {
namespace {

using trace::bytes_value;
using trace::Value;

constexpr Nanos kPollPeriod = 20 * kMillisecond;

enum Type : trace::TypeId { kClock, kSwitch, kMap, kComm, kFork, kExit, kTick };

std::vector<trace::EventType> event_types() {
  const auto type = [](std::string_view name, std::initializer_list<const char*> fields) {
    trace::EventType made{.name = std::string(name), .side_band = name.starts_with("perf:")};
    for (const char* field : fields) made.fields.push_back({field});
    return made;
  };
  return {type("cpu-clock", {"context.pid", "context.tid", "context.period", "context.callchain",
                             "context.user_regs", "context.user_stack", "context.ip"}),
          type("sched:sched_switch", {"context.pid", "prev_pid", "next_pid", "context.callchain",
                                      "context.user_regs", "context.user_stack"}),
          type("perf:mmap", {"pid", "start", "len", "pgoff", "filename", "build_id"}),
          type("perf:comm", {"pid", "tid", "comm", "exec"}),
          type("perf:fork", {"pid", "tid", "ppid"}),
          type("perf:exit", {"pid", "tid"}),
          type(analysis::CallTimer::kTick, {})};
}

// A record's fields, in order.
struct Fields {
  std::string_view bytes(std::size_t size) {
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  }
  template <class T = std::int64_t>
  std::int64_t number() {
    T value = 0;
    bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  std::int64_t id() { return number<std::int32_t>(); }

  std::string_view rest;
};

struct OldMapping {
  std::int64_t pid = 0;
  std::int64_t begin = 0, end = 0, offset = 0;
  std::string path;
};

std::deque<OldMapping> mappings_of(const std::vector<std::int64_t>& processes) {
  std::deque<OldMapping> all;
  for (const std::int64_t pid : processes) {
    std::ifstream maps(fmt::format("/proc/{}/maps", pid));
    for (std::string line; std::getline(maps, line);) {
      OldMapping mapping{pid};
      char dash = 0;
      std::string rights, device, inode;
      std::istringstream words(line);
      words >> std::hex >> mapping.begin >> dash >> mapping.end >> rights >> mapping.offset >> device >>
          inode;
      if (std::getline(words >> std::ws, mapping.path) && rights.find('x') != std::string::npos)
        all.push_back(mapping);
    }
  }
  return all;
}

class LiveCursor final : public trace::Cursor {
 public:
  LiveCursor(const trace::Request& request, StackSampler& sampler, int stop_fd)
      : Cursor(request, 0), sampler_(sampler), stop_fd_(stop_fd), old_(mappings_of(sampler.processes())) {}

  bool fill(trace::Batch& batch) override {
    for (; !old_.empty() && !batch.full(); old_.pop_front()) {
      const auto& [pid, begin, end, offset, path] = old_.front();
      add(batch, kMap, place(0), -1, {{pid}, {begin}, {end - begin}, {offset}, bytes_value(path), {}});
    }
    if (caught_up_ && !batch.full()) {
      stopping_ = wait_readable(std::array{stop_fd_}, Deadline(kPollPeriod)).has_value();
      until_ = monotonic_now();
      caught_up_ = false;
    }
    while (!batch.full()) {
      const auto record = sampler_.take(until_);
      if (!record) {
        // Periods count from the program's first sign of life.
        if (alive_) add(batch, kTick, in_order(until_), -1, {});
        caught_up_ = true;
        return !stopping_;
      }
      decode(*record, batch);
    }
    return true;
  }

 private:
  void add(trace::Batch& batch, Type type, Nanos time, std::int32_t cpu,
           std::initializer_list<Value> all) const {
    const std::vector<int>* wanted = request.fields[type];
    if (wanted == nullptr) return;
    Value* next = batch.values();
    for (const int field : *wanted) {
      const Value value = field == trace::Selection::kAbsent ? Value{} : std::data(all)[field];
      *next++ = value.data != nullptr ? batch.copy(value.bytes()) : value;
    }
    batch.add(time, request.first_type + type, cpu, wanted->size());
  }

  void decode_sample(Fields fields, Nanos time, std::int32_t cpu, trace::Batch& batch) {
    const Value ip{fields.number()}, pid{fields.id()}, tid{fields.id()};
    fields.number();
    const Value period{fields.number()};
    const Value chain = bytes_value(fields.bytes(8 * fields.number()));
    // The model takes the registers with their mask.
    std::array<std::uint64_t, 2 + std::popcount(StackSampler::kRegisters)> saved{0, StackSampler::kRegisters};
    saved[0] = fields.number();
    if (saved[0] != PERF_SAMPLE_REGS_ABI_NONE)
      fields.bytes(sizeof saved - 16).copy(reinterpret_cast<char*>(&saved[2]), sizeof saved - 16);
    const Value registers = bytes_value({reinterpret_cast<const char*>(saved.data()), sizeof saved});
    const std::string_view room = fields.bytes(fields.number());
    const Value stack = bytes_value(room.substr(0, fields.number()));
    alive_ = true;
    if (period.integer == 1) {
      add(batch, kSwitch, time, cpu, {pid, tid, {}, chain, registers, stack});
    } else {
      add(batch, kClock, time, cpu, {pid, tid, period, chain, registers, stack, ip});
    }
  }

  void decode(const StackSampler::Record& record, trace::Batch& batch) {
    const auto has = [&](int flag) { return (record.header.misc & flag) != 0; };
    const Nanos time = in_order(record.time);
    const std::int32_t cpu = record.cpu;
    Fields fields{record.body};
    if (record.header.type == PERF_RECORD_SAMPLE) return decode_sample(fields, time, cpu, batch);
    if (record.header.type == PERF_RECORD_LOST || record.header.type == PERF_RECORD_THROTTLE)
      return batch.add(time, {{time, time}, request.source, cpu});
    const Value first{fields.id()}, second{fields.id()};
    switch (record.header.type) {
      case PERF_RECORD_SWITCH:
        if (!has(PERF_RECORD_MISC_SWITCH_OUT)) add(batch, kSwitch, time, cpu, {{}, {}, second, {}, {}, {}});
        break;
      case PERF_RECORD_MMAP2: {
        const Value begin{fields.number()}, length{fields.number()}, offset{fields.number()};
        const std::string_view identity = fields.bytes(24);
        fields.bytes(8);
        add(batch, kMap, time, cpu,
            {first, begin, length, offset, bytes_value(fields.rest),
             has(PERF_RECORD_MISC_MMAP_BUILD_ID) ? bytes_value(identity.substr(4, identity[0])) : Value{}});
        break;
      }
      case PERF_RECORD_COMM:
        add(batch, kComm, time, cpu,
            {first, second, bytes_value(fields.rest), {has(PERF_RECORD_MISC_COMM_EXEC) ? 1 : 0}});
        break;
      case PERF_RECORD_FORK: add(batch, kFork, time, cpu, {first, {fields.id()}, second}); break;
      case PERF_RECORD_EXIT: add(batch, kExit, time, cpu, {first, {fields.id()}}); break;
      default: break;
    }
  }

  StackSampler& sampler_;
  int stop_fd_;
  std::deque<OldMapping> old_;
  Nanos until_ = 0;
  bool caught_up_ = true;
  bool stopping_ = false;
  bool alive_ = false;
};

class LiveReader final : public trace::Reader {
 public:
  LiveReader(std::int64_t pid, const analysis::Profile& profile, int stop_fd)
      : sampler_(std::make_unique<StackSampler>(pid, profile.snapshot, profile.frame_pointers)),
        stop_fd_(stop_fd) {
    utsname system{};
    uname(&system);
    source = {"/proc/self", trace::Tracer::kPerf, system.nodename, system.release, 0, system.machine};
    clock.name = "monotonic";
    types = event_types();
  }

  trace::Cursors cursors(const trace::Request& request) const override {
    trace::Cursors one;
    one.push_back(std::make_unique<LiveCursor>(request, *sampler_, stop_fd_));
    return one;
  }

 private:
  std::unique_ptr<StackSampler> sampler_;
  int stop_fd_;
};

}  // namespace

trace::Trace live_trace(std::int64_t pid, const analysis::Profile& profile, int stop_fd) {
  auto state = std::make_unique<trace::Trace::State>();
  state->readers.push_back(std::make_shared<LiveReader>(pid, profile, stop_fd));
  // These have the layout of a recording's symbols: kallsyms, and a process's own root.
  state->symbol_dirs = {"/proc"};
  if (pid != 0) state->symbol_dirs.emplace_back(fmt::format("/proc/{}", pid));
  return trace::Trace(std::move(state));
}

}  // namespace patlab::record
