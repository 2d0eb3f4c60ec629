#include "trace/perf/stream.h"

#include "base/error.h"
#include "trace/bounds.h"
#include "trace/pager.h"
#include "trace/perf/records.h"
#include "trace/perf/sorter.h"

namespace patlab::trace::perf {
namespace {

std::uint64_t size_of(const std::vector<RecordFile>& files) {
  std::uint64_t size = 0;
  for (const RecordFile& file : files) size += file.records.size();
  return size;
}

// perf empties each CPU's buffer in turn and then marks the end of a round. Nothing later is older than the
// round before; we wait one more, since a stalled virtual CPU breaks that promise.
class RecordCursor final : public Cursor {
 public:
  RecordCursor(const Request& request, const Header& header, const std::vector<Described>& types,
               const std::vector<RecordFile>& files)
      : Cursor(request, size_of(files)),
        header_(header),
        files_(files),
        extractor_(header, types, request.fields) {
    for (TypeId type = 0; type < header.attrs.size(); ++type) {
      for (const std::uint64_t id : header.attrs[type].ids) type_by_id_[id] = type;
    }
    open_next_file();
  }

  bool fill(Batch& batch) override {
    for (int budget = kEventsPerFill; budget > 0 && !batch.full(); --budget) {
      if (!ready_.empty()) {
        // A round or two may be more than the caches hold.
        const char* later = ready_[std::min<std::size_t>(12, ready_.size() - 1)].record;
        __builtin_prefetch(later);
        __builtin_prefetch(later + 64);
        emit(ready_[0], batch);
        ready_ = ready_.subspan(1);
      } else if (ended_) {
        return false;
      } else {
        scan(budget);
      }
    }
    done.store(finished_bytes_ + records_.back().offset(), std::memory_order_relaxed);
    return true;
  }

 private:
  struct Round {
    Nanos latest = -1;
    std::uint64_t offset = 0;
    std::uint64_t unpacked = 0;
  };

  const RecordFile& file() const { return files_[records_.size() - 1]; }
  std::uint64_t position() const {
    return file().records.empty()
               ? 0
               : file().records.data() - file().mapped.bytes().data() + records_.back().offset();
  }

  void open_next_file() {
    records_.emplace_back(files_[records_.size()].records);
    pager_ = Pager(file().mapped.bytes());
    for (Round& round : rounds_) round.offset = round.unpacked = 0;
  }

  void scan(int& budget) {
    Records& records = records_.back();
    if (rounds_[0].latest >= 0) records.release_before(rounds_[0].unpacked);
    pager_.reach(position(), rounds_[0].offset);
    for (const int stop = std::max(0, budget - 1024); budget > stop; --budget) {
      const std::string_view record = records.next();
      if (record.empty()) return end_of_file();
      prefetch_after(&record.front());
      switch (number_at<perf_event_header>(record, 0).type) {
        case PERF_RECORD_SAMPLE: sample(record); break;
        case PERF_RECORD_MMAP:
        case PERF_RECORD_MMAP2: side_band(SideBand::kMmap, record); break;
        case PERF_RECORD_COMM: side_band(SideBand::kComm, record); break;
        case PERF_RECORD_FORK: side_band(SideBand::kFork, record); break;
        case PERF_RECORD_EXIT: side_band(SideBand::kExit, record); break;
        case PERF_RECORD_LOST: lost(record, false); break;
        case PERF_RECORD_LOST_SAMPLES: lost(record, true); break;
        case kRoundRecord: return end_of_round();
        default: break;
      }
    }
  }

  // Null if no event has that id.
  const Attr* attr_with(std::uint64_t id) const {
    if (header_.attrs.size() == 1 || id == 0) return header_.attrs.data();
    const auto found = type_by_id_.find(id);
    return found == type_by_id_.end() ? nullptr : &header_.attrs[found->second];
  }

  static std::uint64_t word(std::string_view record, std::size_t offset) {
    return offset == 0 ? 0 : number_at<std::uint64_t>(record, offset);
  }

  void sample(std::string_view record) {
    const Attr* attr = attr_with(word(record, header_.attrs[0].sample.id));
    if (attr == nullptr || record.size() < attr->sample.end || word(record, attr->sample.time) >= kTimeLimit)
        [[unlikely]] {
      ++unreadable_;
      return;
    }
    const auto type = static_cast<TypeId>(attr - header_.attrs.data());
    const Nanos time = attr->sample.time == 0 ? std::max<Nanos>(seen_.end, 0)
                                              : static_cast<Nanos>(word(record, attr->sample.time));
    const std::int32_t cpu =
        attr->sample.cpu == 0 ? -1 : cpu_or_unknown(number_at<std::uint32_t>(record, attr->sample.cpu));
    ++counts[type];
    seen_ = hull(seen_, {time, time});
    last_on_cpu_[cpu + 1] = time;
    if (request.fields[type] != nullptr) sorter_.add({time, &record.front(), type, cpu});
  }

  // The time and the CPU at the end of a record that is no sample. The time is 0 for what perf made up.
  std::pair<Nanos, std::int32_t> trailer(std::string_view record) const {
    const auto from_end = [&](std::size_t back) {
      return back == 0 ? 0 : word(record, record.size() - back);
    };
    const Attr* attr = attr_with(from_end(header_.attrs[0].trailer.id));
    const TrailerLayout& at = (attr == nullptr ? header_.attrs[0] : *attr).trailer;
    const std::uint64_t time = from_end(at.time);
    if (time == 0 || time >= kTimeLimit) return {0, -1};
    return {time, at.cpu == 0 ? -1 : cpu_or_unknown(static_cast<std::uint32_t>(from_end(at.cpu)))};
  }

  void side_band(SideBand kind, std::string_view record) {
    const TypeId type = header_.attrs.size() + static_cast<TypeId>(kind);
    ++counts[type];
    if (request.fields[type] == nullptr && !extractor_.follows_names()) return;
    const auto [time, cpu] = trailer(record);
    latest_queued_ = std::max(latest_queued_, time);
    sorter_.add({time, &record.front(), type, cpu});
  }

  void lost(std::string_view record, bool of_samples) {
    constexpr std::uint16_t kDroppedByFilter = 1 << 15;
    const std::uint64_t count = word(record, of_samples ? 8 : 16);
    const auto [time, cpu] = trailer(record);
    if (of_samples && (number_at<perf_event_header>(record, 0).misc & kDroppedByFilter) != 0) return;
    if (of_samples && time == 0) {
      lost_in_total_ += count;
      return;
    }
    if (!of_samples) lost_and_placed_ += count;
    const Nanos end = time != 0 ? time : std::max<Nanos>(seen_.end, 0);
    const Nanos before = last_on_cpu_[cpu + 1] != 0 ? last_on_cpu_[cpu + 1] : seen_.begin;
    lose({std::min(before, end), end}, cpu, count);
  }

  void lose(Span span, std::int32_t cpu, std::uint64_t count) {
    sorter_.add({span.begin, nullptr, next_loss_, cpu});
    losses_[next_loss_++] = {span, request.source, cpu, count};
  }

  void end_of_round() {
    rounds_ = {rounds_[1], rounds_[2],
               Round{seen_.end < 0 ? -1 : std::max(seen_.end, latest_queued_), position(),
                     records_.back().unpacked_so_far()}};
    if (rounds_[0].latest < 0) return;
    span = seen_;
    ready_ = sorter_.take(rounds_[0].latest);
  }

  void end_of_file() {
    const char* problem = records_.back().problem();
    if (records_.size() == 1 && header_.cut) {
      warnings.push_back(
          fmt::format("{}: cut short at byte {}; the events before the cut were read, but perf keeps their "
                      "descriptions at the end",
                      file().path.string(), file().mapped.bytes().size()));
    } else if (problem != nullptr) {
      warnings.push_back(fmt::format("{}: {} at byte {}; the events before that were read",
                                     file().path.string(), problem, position()));
    }
    incomplete_ |= problem != nullptr || header_.cut;
    if (records_.size() < files_.size()) {
      finished_bytes_ += file().records.size();
      return open_next_file();
    }
    span = seen_;
    const Span all = seen_.begin <= seen_.end ? seen_ : Span{};
    // Buffers that were not yet emptied hold events from the last round on.
    const Span last_rounds{std::clamp(rounds_[1].latest, all.begin, all.end), all.end};
    if (incomplete_) lose(last_rounds, -1, 0);
    // perf's totals at the end repeat the placed losses, and add those after each CPU's last record.
    if (lost_in_total_ > lost_and_placed_) lose(last_rounds, -1, lost_in_total_ - lost_and_placed_);
    if (unreadable_ > 0) {
      warnings.push_back(
          fmt::format("{}: {} damaged samples were skipped", files_[0].path.string(), unreadable_));
      lose(all, -1, unreadable_);
    }
    ready_ = sorter_.take(kTimeLimit);
    ended_ = true;
  }

  void emit(const Queued& queued, Batch& batch) {
    if (queued.record == nullptr) return batch.add(place(queued.time), losses_.extract(queued.type).mapped());
    const std::string_view record(
        queued.record, number_at<perf_event_header>({queued.record, sizeof(perf_event_header)}, 0).size);
    const bool is_sample = queued.type < header_.attrs.size();
    if (is_sample) {
      late += queued.time < reached() ? 1 : 0;
    } else if (extractor_.follows_names()) {
      extractor_.note_name(static_cast<SideBand>(queued.type - header_.attrs.size()), record);
    }
    if (request.fields[queued.type] == nullptr) return;
    const std::size_t values = extractor_.extract(queued.type, header_.attrs[is_sample ? queued.type : 0],
                                                  record, stays(record), batch);
    // What was there before the first sample comes with it, rather than at time zero.
    batch.add(place(queued.time == 0 ? first_time() : queued.time), request.first_type + queued.type,
              queued.cpu, values);
  }

  Nanos first_time() const {
    const auto found = std::ranges::upper_bound(ready_, 0, {}, &Queued::time);
    const Nanos first = std::min(seen_.begin, found == ready_.end() ? kTimeLimit : found->time);
    return first == kTimeLimit ? 0 : first;
  }

  bool stays(std::string_view record) const {
    const std::string_view mapped = file().mapped.bytes();
    return reinterpret_cast<std::uintptr_t>(record.data()) - reinterpret_cast<std::uintptr_t>(mapped.data()) <
           mapped.size();
  }

  const Header& header_;
  const std::vector<RecordFile>& files_;
  Extractor extractor_;
  absl::flat_hash_map<std::uint64_t, TypeId> type_by_id_;
  std::deque<Records> records_;
  Pager pager_;
  std::uint64_t finished_bytes_ = 0;
  Sorter sorter_;
  std::span<const Queued> ready_;
  std::array<Round, 3> rounds_;  // The ends of the last three, oldest first.
  Nanos latest_queued_ = 0;
  Span seen_{kTimeLimit, -kTimeLimit};
  std::vector<Nanos> last_on_cpu_ = std::vector<Nanos>(kMostCpus + 1);
  absl::flat_hash_map<TypeId, Loss> losses_;
  TypeId next_loss_ = 0;
  std::uint64_t lost_in_total_ = 0;
  std::uint64_t lost_and_placed_ = 0;
  std::uint64_t unreadable_ = 0;
  bool incomplete_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Cursor> record_cursor(const Request& request, const Header& header,
                                      const std::vector<Described>& types,
                                      const std::vector<RecordFile>& files) {
  return std::make_unique<RecordCursor>(request, header, types, files);
}

}  // namespace patlab::trace::perf
