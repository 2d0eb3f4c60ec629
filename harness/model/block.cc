#include "model/block.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "model/block_flags.h"

namespace patlab::model {
namespace {

using Operation = BlockRequest::Operation;

constexpr Probe kAllocation{.name = "block:block_getrq", .lttng = "block_getrq"};
constexpr Probe kInsertion{.name = "block:block_rq_insert", .lttng = "block_rq_insert"};
constexpr Probe kIssue{.name = "block:block_rq_issue", .lttng = "block_rq_issue"};
constexpr Probe kRequeue{.name = "block:block_rq_requeue", .lttng = "block_rq_requeue"};
constexpr Probe kCompletion{.name = "block:block_rq_complete", .lttng = "block_rq_complete"};

// More than real queues hold. Beyond it, the trace lacks the events that would end them.
constexpr std::size_t kMostOpen = std::size_t{1} << 17;
// Keeps the search among requests for the same sectors short.
constexpr int kMostPassedOver = 64;

// None for driver commands, and for the empty completion that ends a flush sequence.
std::optional<Operation> operation_of(std::int64_t flags, std::uint64_t sectors) {
  if (sectors == 0) return (flags & kFlush) != 0 ? std::optional(Operation::kFlush) : std::nullopt;
  if ((flags & kDiscard) != 0) return Operation::kDiscard;
  if ((flags & kWrite) != 0) return Operation::kWrite;
  if ((flags & kRead) != 0) return Operation::kRead;
  return std::nullopt;
}

}  // namespace

std::string_view name_of(Operation operation) {
  return std::array{"read", "write", "discard", "flush"}[static_cast<int>(operation)];
}

Block::Block(Model& model) : threads_(model.use<Threads>()), writeback_(model.use<Writeback>()) {
  allocations_ = bind(kAllocation, &Block::on_allocation);
  insertions_ = bind(kInsertion, &Block::on_insertion);
  requeues_ = bind(kRequeue, &Block::on_requeue);
  coverage_ = bind(kIssue, &Block::on_issue);
  coverage_ = coverage_ & bind(kCompletion, &Block::on_completion);
  coverage_ = coverage_ & if_present(allocations_ & insertions_ & requeues_ & model.use<Disks>().coverage() &
                                     threads_.coverage() & writeback_.pass_coverage());
  model.losses.connect([this](const trace::Loss& loss) {
    if (!coverage_.affected_by(loss)) return;
    waiting_.clear();
    issued_.clear();
    lost_until_ = std::max(lost_until_, loss.span.end);
  });
}

Coverage Block::bind(const Probe& probe, Step step) {
  const auto handler = [this, step](const trace::Event& event, const Thread* emitter) {
    const std::int64_t flags = block_flags(event[3]);
    const auto sectors = static_cast<std::uint32_t>(event[2].integer);
    const auto operation = operation_of(flags, sectors);
    if (!operation || event.time < lost_until_) return;
    if (event[4].integer > 0) emitter = &threads_.get(event[4].integer, event[5]);
    // A flush has no place: its sector is 0 in some events and 2^64 - 1 in others.
    const Key key{static_cast<DeviceId>(event[0].integer), *operation,
                  sectors == 0 ? 0 : static_cast<std::uint64_t>(event[1].integer)};
    Open seen{.request = {.device = key.device,
                          .operation = key.operation,
                          .sync = key.operation == Operation::kRead || (flags & kSync) != 0,
                          .readahead = (flags & kReadahead) != 0,
                          .metadata = (flags & kMetadata) != 0,
                          .barrier = (flags & (kFlush | kPreflush | kForceUnitAccess)) != 0,
                          .by_flusher = emitter != nullptr && writeback_.is_flushing(*emitter),
                          .sector = key.sector,
                          .bytes = sectors * BlockRequest::kSectorBytes,
                          .submitter = emitter != nullptr ? *emitter : Thread{},
                          .queued = event.time,
                          .issued = event.time},
              .sectors = sectors};
    (this->*step)(key, seen, event.time);
  };
  return threads_.bind(probe, {"dev", "sector", "nr_sector", "rwbs", "tid?", "comm?"}, handler);
}

void Block::keep(Requests& requests, const Key& key, const Open& open) {
  if (requests.size() >= kMostOpen) requests.clear();
  requests.emplace(key, open);
}

// The kernel makes one flush of its own for any number that were asked for, so those are not followed.
void Block::on_allocation(const Key& key, Open& seen, Nanos) {
  if (key.operation != Operation::kFlush) keep(waiting_, key, seen);
}

void Block::on_insertion(const Key& key, Open& seen, Nanos) {
  if (key.operation == Operation::kFlush) return;
  seen.stage = Stage::kInserted;
  absorb_parts(key, seen, false);
  keep(waiting_, key, seen);
}

void Block::on_issue(const Key& key, Open& seen, Nanos) {
  // Whoever runs the queue issues it. That is the submitter only if the request never waited.
  const bool known = absorb_parts(key, seen, true);
  if (!known && (allocations_.available() || key.operation == Operation::kFlush)) seen.request.submitter = {};
  if (seen.stage != Stage::kRequeued) {
    if (next_sector_.size() >= kMostOpen) next_sector_.clear();
    std::uint64_t& next = next_sector_[{key.device, key.operation}];
    seen.request.sequential = std::exchange(next, key.sector + seen.sectors) == key.sector;
  }
  seen.stage = Stage::kIssued;
  keep(issued_, key, seen);
}

void Block::on_requeue(const Key& key, Open& seen, Nanos) {
  auto found = find_issued(key, seen.sectors);
  if (found == issued_.end()) return;
  found->second.stage = Stage::kRequeued;
  keep(waiting_, key, found->second);
  issued_.erase(found);
}

void Block::on_completion(const Key& key, Open& seen, Nanos time) {
  const auto found = find_issued(key, seen.sectors);
  if (found == issued_.end()) return;
  auto node = issued_.extract(found);
  Open& open = node.mapped();
  if (seen.sectors < open.sectors) {
    open.sectors -= seen.sectors;
    node.key().sector += seen.sectors;
    issued_.insert(std::move(node));
    return;
  }
  open.request.completed = time;
  completed(open.request);
}

// The oldest of the same size, or else the oldest, which is then completing in parts.
Block::Requests::iterator Block::find_issued(const Key& key, std::uint64_t sectors) {
  // Where requeues are not recorded, a request can be issued twice and complete once. Taking the newest keeps
  // the leftover from being matched with a later request's end.
  if (!requeues_.available()) {
    const auto [oldest, after] = issued_.equal_range(key);
    return oldest != after ? std::prev(after) : issued_.end();
  }
  const auto oldest = issued_.lower_bound(key);
  auto each = oldest;
  for (int i = 0; i < kMostPassedOver && each != issued_.end() && each->first == key; ++i, ++each) {
    if (each->second.sectors == sectors) return each;
  }
  return each == oldest ? issued_.end() : oldest;
}

// Merges grow a request at either end, and join requests. So its earlier selves are the waiting ones that lie
// side by side within it, and no merge event is needed.
bool Block::absorb_parts(const Key& key, Open& whole, bool also_inserted) {
  BlockRequest& request = whole.request;
  Nanos oldest = std::numeric_limits<Nanos>::max();
  std::uint64_t covered = 0;
  auto part = waiting_.lower_bound(key);
  for (int passed_over = 0; part != waiting_.end() && passed_over < kMostPassedOver;) {
    const Open& open = part->second;
    const std::uint64_t offset = part->first.sector - key.sector;
    if (part->first.device != key.device || part->first.operation != key.operation) break;
    if (offset >= std::max<std::uint64_t>(whole.sectors, 1)) break;
    if (offset < covered || offset + open.sectors > whole.sectors ||
        (open.stage == Stage::kInserted && !also_inserted)) {
      ++part, ++passed_over;
      continue;
    }
    if (open.request.queued < oldest) {
      oldest = open.request.queued;
      request.submitter = open.request.submitter;
      request.by_flusher = open.request.by_flusher;
    }
    request.barrier |= open.request.barrier;
    if (open.stage != Stage::kAllocated) request.queued = std::min(request.queued, open.request.queued);
    if (open.stage == Stage::kRequeued) {
      request.issued = std::min(request.issued, open.request.issued);
      request.sequential = open.request.sequential;
      whole.stage = Stage::kRequeued;
    }
    covered = offset + open.sectors;
    part = waiting_.erase(part);
    if (covered == whole.sectors) break;
  }
  return oldest != std::numeric_limits<Nanos>::max();
}

}  // namespace patlab::model
