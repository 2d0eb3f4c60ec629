#include "report/perfetto/file.h"

#include <fcntl.h>
#include <sys/sendfile.h>

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"

namespace patlab::report::perfetto {
namespace {

using Message = protozero::pbf_writer;

// Field numbers, from the messages of these names in perfetto_trace.proto.
// clang-format off
namespace trace { enum { kPacket = 1 }; }
namespace trace_packet { enum { kFtraceEvents = 1, kTimestamp = 8, kSequence = 10, kTrackEvent = 11, kTrackDescriptor = 60 }; }
namespace track_descriptor { enum { kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParent = 5 }; }
namespace process_descriptor { enum { kPid = 1, kName = 6 }; }
namespace thread_descriptor { enum { kPid = 1, kTid = 2, kName = 5 }; }
namespace track_event { enum { kAnnotations = 4, kType = 9, kTrack = 11, kName = 23 }; }
namespace debug_annotation { enum { kUnsigned = 3, kSigned = 4, kDouble = 5, kString = 6, kPointer = 7, kName = 10 }; }
namespace ftrace_event_bundle { enum { kCpu = 1, kEvent = 2 }; }
namespace ftrace_event { enum { kTimestamp = 1, kPid = 2, kSchedSwitch = 4, kSchedWaking = 20 }; }
namespace sched_switch { enum { kPrevComm = 1, kPrevState = 4, kNextComm = 5 }; }
namespace sched_waking { enum { kComm = 1, kTargetCpu = 5 }; }
// clang-format on
enum TrackEventType { kSliceBegin = 1, kSliceEnd = 2, kInstant = 3 };

constexpr std::size_t kBufferBytes = std::size_t{256} << 10;
constexpr std::size_t kBundleBytes = std::size_t{32} << 10;
constexpr int kMostCpus = 1024;  // Perfetto refuses a file with more.

void add_text(Message& message, std::uint32_t field, std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }))
    return message.add_string(field, text.data(), text.size());
  message.add_string(field, printable(text));
}

// In each message a task's comm, id and priority follow one another.
void add_task(Message& message, std::uint32_t comm_field, const Task& task) {
  add_text(message, comm_field, task.comm);
  message.add_int32(comm_field + 1, task.tid);
  message.add_int32(comm_field + 2, task.priority);
}

void add_packet(std::string& bytes, std::uint32_t kind, const auto& fill, const Nanos* time = nullptr) {
  Message file(bytes);
  Message packet(file, trace::kPacket);
  if (time != nullptr) packet.add_uint64(trace_packet::kTimestamp, std::max<Nanos>(*time, 0));
  packet.add_uint32(trace_packet::kSequence, 1);
  Message content(packet, kind);
  fill(content);
}

void add_argument(Message& event, const Argument& argument) {
  Message note(event, track_event::kAnnotations);
  add_text(note, debug_annotation::kName, argument.name);
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_same_v<T, std::int64_t>) note.add_int64(debug_annotation::kSigned, value);
        if constexpr (std::is_same_v<T, std::uint64_t>) note.add_uint64(debug_annotation::kUnsigned, value);
        if constexpr (std::is_same_v<T, double>) note.add_double(debug_annotation::kDouble, value);
        if constexpr (std::is_same_v<T, std::string>) add_text(note, debug_annotation::kString, value);
        if constexpr (std::is_same_v<T, Argument::Pointer>)
          note.add_uint64(debug_annotation::kPointer, value.address);
      },
      argument.value);
}

void add_bundle(std::string& bytes, std::string& bundle) {
  Message file(bytes);
  Message(file, trace::kPacket).add_message(trace_packet::kFtraceEvents, bundle);
  bundle.clear();
}

}  // namespace

File::File(std::filesystem::path path)
    : path_(std::move(path)),
      scratch_(std::filesystem::absolute(path_).parent_path()),
      spool_(Fd::open(scratch_.path() / "events", O_RDWR | O_CREAT)) {}

void File::describe_with(Track track, const auto& fill) {
  add_packet(descriptions_, trace_packet::kTrackDescriptor, [&](Message& descriptor) {
    descriptor.add_uint64(track_descriptor::kUuid, track);
    fill(descriptor);
  });
}

void File::describe(Track track, std::string_view name, Track parent) {
  describe_with(track, [&](Message& descriptor) {
    add_text(descriptor, track_descriptor::kName, name);
    if (parent != 0) descriptor.add_uint64(track_descriptor::kParent, parent);
  });
}

void File::describe_thread(Track track, std::int32_t pid, std::int32_t tid, std::string_view name) {
  describe_with(track, [&](Message& descriptor) {
    Message thread(descriptor, track_descriptor::kThread);
    thread.add_int32(thread_descriptor::kPid, pid);
    thread.add_int32(thread_descriptor::kTid, tid);
    add_text(thread, thread_descriptor::kName, name);
  });
}

void File::describe_process(std::int32_t pid, std::string_view name) {
  describe_with(new_track(), [&](Message& descriptor) {
    Message process(descriptor, track_descriptor::kProcess);
    process.add_int32(process_descriptor::kPid, pid);
    add_text(process, process_descriptor::kName, name);
  });
}

void File::track_event(Nanos time, Track track, int type, std::string_view name, Arguments arguments) {
  const auto fill = [&](Message& event) {
    event.add_enum(track_event::kType, type);
    event.add_uint64(track_event::kTrack, track);
    if (type != kSliceEnd) add_text(event, track_event::kName, name);
    for (const Argument& argument : arguments) add_argument(event, argument);
  };
  add_packet(events_, trace_packet::kTrackEvent, fill, &time);
  if (events_.size() >= kBufferBytes) flush();
}

void File::slice(Track track, Span span, std::string_view name, Arguments arguments) {
  track_event(span.begin, track, span.length() > 0 ? kSliceBegin : kInstant, name, arguments);
  if (span.length() > 0) track_event(span.end, track, kSliceEnd, {}, {});
}

void File::ftrace_event(Nanos time, int cpu, std::int32_t tid, std::uint32_t kind, const auto& fill) {
  if (cpu < 0 || cpu >= kMostCpus) return;
  if (cpu >= std::ssize(bundles_)) bundles_.resize(cpu + 1);
  std::string& bytes = bundles_[cpu];
  if (bytes.size() >= kBundleBytes) add_bundle(events_, bytes);
  Message bundle(bytes);
  if (bytes.empty()) bundle.add_uint32(ftrace_event_bundle::kCpu, cpu);
  Message event(bundle, ftrace_event_bundle::kEvent);
  event.add_uint64(ftrace_event::kTimestamp, std::max<Nanos>(time, 0));
  event.add_uint32(ftrace_event::kPid, tid);
  Message content(event, kind);
  fill(content);
}

void File::sched_switch(Nanos time, int cpu, const Task& prev, std::int64_t prev_state, const Task& next) {
  ftrace_event(time, cpu, prev.tid, ftrace_event::kSchedSwitch, [&](Message& change) {
    add_task(change, sched_switch::kPrevComm, prev);
    change.add_int64(sched_switch::kPrevState, prev_state);
    add_task(change, sched_switch::kNextComm, next);
  });
}

void File::sched_waking(Nanos time, int cpu, std::int32_t waker, const Task& woken) {
  ftrace_event(time, cpu, waker, ftrace_event::kSchedWaking, [&](Message& waking) {
    add_task(waking, sched_waking::kComm, woken);
    waking.add_int32(sched_waking::kTargetCpu, cpu);
  });
}

void File::flush() {
  throw_if_interrupted();
  write_all(spool_.get(), events_, path_.native());
  events_.clear();
}

void File::finish() {
  for (std::string& bundle : bundles_) {
    if (!bundle.empty()) add_bundle(events_, bundle);
  }
  flush();
  const std::filesystem::path whole = scratch_.path() / "whole";
  const Fd out = Fd::open(whole, O_WRONLY | O_CREAT);
  write_all(out.get(), descriptions_, path_.native());
  for (off_t done = 0; checked(sendfile(out.get(), spool_.get(), &done, 1 << 26), path_.native()) > 0;)
    throw_if_interrupted();
  checked(::rename(whole.c_str(), path_.c_str()), path_.native());
}

void Lanes::add(File& file, std::string_view lanes_name, Track parent, Span span, std::string_view name,
                Arguments arguments) {
  auto lane = std::ranges::find_if(lanes_, [&](const auto& each) { return each.second <= span.begin; });
  if (lane == lanes_.end()) {
    lane = lanes_.emplace(lane, file.new_track(), 0);
    file.describe(lane->first, lanes_name, parent);
  }
  lane->second = span.end;
  file.slice(lane->first, span, name, arguments);
}

}  // namespace patlab::report::perfetto
