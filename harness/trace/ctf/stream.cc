#include "trace/ctf/stream.h"

#include "base/error.h"
#include "trace/bounds.h"
#include "trace/ctf/packet.h"
#include "trace/pager.h"

namespace patlab::trace::ctf {
namespace {

// The streams of a rotated chunk begin within this of each other; those of a snapshot need not.
constexpr Nanos kSameStart = 10 * kMillisecond;
constexpr std::size_t kMostWarnings = 3;

std::uint64_t size_of(const Stream& stream) {
  std::uint64_t size = 0;
  for (const StreamFile& file : stream.files) size += file.mapped.bytes().size();
  return size;
}

class StreamCursor final : public Cursor {
 public:
  StreamCursor(const Request& request, std::shared_ptr<const Program> program, const Stream& stream,
               Extent extent)
      : Cursor(request, size_of(stream)),
        program_(std::move(program)),
        files_(stream.files),
        extent_(std::move(extent)),
        machine_(*program_, size),
        pager_(bytes()) {}

  bool fill(Batch& batch) override {
    for (int budget = kEventsPerFill; budget > 0 && !batch.full(); --budget) {
      if (!in_packet_) {
        if (!next_packet(batch)) return false;
      } else if (align_up(machine_.position, packet_.stream->event_align) >= machine_.end) {
        leave_packet(packet_.cut, nullptr, batch);
      } else {
        events(batch, budget);
      }
    }
    done.store(finished_bytes_ + offset_ + machine_.position / 8, std::memory_order_relaxed);
    return true;
  }

 private:
  std::string_view bytes() const { return files_[file_].mapped.bytes(); }

  // The hot loop.
  void events(Batch& batch, int& budget) {
    const StreamProgram& stream = *packet_.stream;
    const std::span<const EventProgram> by_small_id = stream.by_small_id;
    const ShortHeader header = stream.short_header;
    const std::uint64_t align = stream.event_align;
    pager_.reach(offset_ + machine_.position / 8);
    const std::uint64_t stop = std::min(machine_.end, machine_.position + (std::uint64_t{256} << 13));
    int left = budget;
    for (; left > 0 && !batch.full(); --left) {
      const std::uint64_t start = align_up(machine_.position, align);
      if (start >= stop) break;
      machine_.position = start;
      machine_.prefetch();
      std::uint64_t id = 0;
      if (!machine_.take_short_header(header, id)) {
        if (!long_header(batch)) return leave_packet(true, machine_.problem(), batch);
        id = machine_[Role::kEventId];
      }
      const EventProgram* event = id < by_small_id.size() ? &by_small_id[id] : by_large_id(id);
      if (event == nullptr || event->start == kNoIndex) [[unlikely]] {
        return leave_packet(true, "an event's id is not in the metadata", batch);
      }
      if (!machine_.run(event->start, batch)) [[unlikely]]
        return leave_packet(true, machine_.problem(), batch);
      const std::optional<Nanos> time = scale_(machine_.clock);
      if (!time || machine_.position == start) [[unlikely]] {
        return leave_packet(true, time ? "an event has no size" : "an event has an impossible time", batch);
      }
      ++counts[event->type];
      const Nanos at = in_order(*time);
      if (event->wanted) batch.add(at, request.first_type + event->type, cpu(), event->values);
    }
    budget = left;
  }

  [[gnu::noinline]] bool long_header(Batch& batch) {
    return machine_.run(packet_.stream->event_header, batch);
  }

  const EventProgram* by_large_id(std::uint64_t id) const {
    const auto found = packet_.stream->by_large_id.find(id);
    return found == packet_.stream->by_large_id.end() ? nullptr : &found->second;
  }

  std::int32_t cpu() { return cpu_or_unknown(machine_[Role::kCpu]); }

  // Adds at most one loss.
  bool next_packet(Batch& batch) {
    if (offset_ >= bytes().size()) {
      if (file_ + 1 == files_.size()) return false;
      pager_.release_all();
      finished_bytes_ += bytes().size();
      ++file_;
      offset_ = 0;
      pager_ = Pager(bytes());
      return true;
    }
    const std::uint64_t last_cpu = machine_[Role::kCpu];
    const Packet packet = open_packet(*program_, machine_, bytes().substr(offset_), batch);
    if (packet.problem != nullptr) {
      machine_[Role::kCpu] = packet_.stream == nullptr ? UINT64_MAX : last_cpu;
      report_hole(packet.cut, packet.problem, offset_, std::nullopt, batch);
      offset_ = bytes().size();
    } else if (file_ > 0 && packet.begin && packet_.begin && *packet.begin <= *packet_.begin &&
               packet.end <= packet_.end) {
      offset_ += packet.bytes;  // Snapshots of one session overlap.
    } else {
      if (packet.stream != packet_.stream) scale_ = TimeScale(packet.stream->clock, !request.monotonic);
      report_losses_before(packet, batch);
      packet_ = packet;
      in_packet_ = true;
    }
    return true;
  }

  std::optional<Nanos> time_of(std::optional<std::uint64_t> cycles) const {
    return cycles ? scale_(*cycles) : std::nullopt;
  }

  void report_losses_before(const Packet& packet, Batch& batch) {
    const bool first = packet_.stream == nullptr;
    const Nanos begin = time_of(packet.begin).value_or(span.begin <= span.end ? span.end : 0);
    if (first && packet.number.value_or(0) > 0) {
      // The total so far is from before the trace; but a ring that wrapped lacks what other CPUs still have.
      const Nanos trace_begin = extent_().begin;
      if (begin - trace_begin > kSameStart) lose({trace_begin, begin}, 0, batch);
      return;
    }
    const unsigned bits = packet.stream->roles[static_cast<int>(Role::kDiscarded)];
    const std::uint64_t before = packet_.discarded.value_or(0);
    const std::uint64_t total = advance_clock(before, packet.discarded.value_or(before), bits);
    const std::uint64_t discarded = total > before ? total - before : 0;
    const bool packets_missing = packet.number && packet_.number && *packet.number > *packet_.number + 1;
    if (discarded == 0 && !packets_missing) return;
    const Nanos from = std::min(time_of(packet_.end).value_or(begin), begin);
    lose({from, discarded > 0 ? time_of(packet.end).value_or(begin) : begin}, discarded, batch);
  }

  void leave_packet(bool broken, const char* problem, Batch& batch) {
    if (broken) {
      report_hole(packet_.cut && problem == nullptr,
                  problem != nullptr ? problem : "an event runs past its packet",
                  offset_ + std::min(machine_.position, machine_.end) / 8,
                  packet_.cut ? std::nullopt : time_of(packet_.end), batch);
    }
    offset_ += packet_.bytes;
    machine_.position = 0;
    in_packet_ = false;
  }

  // Without an end, the hole lasts for the rest of the file.
  void report_hole(bool cut, const char* problem, std::uint64_t byte, std::optional<Nanos> end,
                   Batch& batch) {
    const std::string& path = files_[file_].path.native();
    if (cut) {
      warnings.push_back(
          fmt::format("{}: cut short at byte {}; the events before the cut were read", path, bytes().size()));
    } else if (warnings.size() < kMostWarnings) {
      warnings.push_back(fmt::format("{}: damaged at byte {}: {}; the rest of the {} was skipped", path, byte,
                                     problem, end ? "packet" : "file"));
    }
    if (!end && file_ + 1 < files_.size()) end = scale_(files_[file_ + 1].begin);
    const Nanos begin = span.begin <= span.end ? span.end : extent_().begin;
    lose({begin, end ? *end : extent_().end}, 0, batch);
  }

  void lose(Span span, std::uint64_t count, Batch& batch) {
    batch.add(place(span.begin), {span, request.source, cpu(), count});
  }

  std::shared_ptr<const Program> program_;
  const std::vector<StreamFile>& files_;
  Extent extent_;
  Machine machine_;
  std::size_t file_ = 0;
  Pager pager_;
  std::uint64_t finished_bytes_ = 0;
  std::uint64_t offset_ = 0;  // Of the packet in its file.
  Packet packet_;
  bool in_packet_ = false;
  TimeScale scale_;
};

}  // namespace

std::unique_ptr<Cursor> stream_cursor(const Request& request, std::shared_ptr<const Program> program,
                                      const Stream& stream, Extent extent) {
  return std::make_unique<StreamCursor>(request, std::move(program), stream, std::move(extent));
}

}  // namespace patlab::trace::ctf
