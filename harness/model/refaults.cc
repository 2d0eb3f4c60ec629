#include "model/refaults.h"

#include <algorithm>
#include <bit>

#include "model/family.h"
#include "model/reclaims.h"

namespace patlab::model {
namespace {

using Operation = BlockRequest::Operation;

constexpr std::uint64_t kPageBytes = 4096, kSectorsInPage = kPageBytes / BlockRequest::kSectorBytes;
constexpr std::uint64_t kPagesInStretch = 64;
constexpr std::uint64_t kMostPagesInRequest = 1 << 13;
// Pages are remembered for one to two generations.
constexpr Nanos kGeneration = 30 * kSecond;
constexpr std::size_t kMostStretches = 1 << 16;
constexpr std::size_t kMostFamilies = 4096;
constexpr Nanos kPressureLasts = 2 * kSecond;

}  // namespace

Refaults::Refaults(Model& model) {
  Block& block = model.use<Block>();
  Reclaims& reclaims = model.use<Reclaims>();
  coverage_ = block.coverage() & (reclaims.machine_coverage() | reclaims.cgroup_coverage()) &
              if_present(reclaims.background_coverage());
  if (!coverage_.available()) return;

  const auto note_own = [this](const Reclaim& reclaim, bool at_cgroup_limit) {
    if (reclaim.thread == nullptr) return;
    if (by_family_.size() >= kMostFamilies) by_family_.clear();
    by_family_[family_of(*reclaim.thread)] = {reclaim.time, at_cgroup_limit};
  };
  reclaims.for_cgroup.connect([=](const Reclaim& reclaim) { note_own(reclaim, true); });
  reclaims.for_machine.connect([=, this](const Reclaim& reclaim) {
    note_own(reclaim, false);
    machine_reclaimed_ = reclaim.time;
  });
  reclaims.in_background.connect([this](const Reclaim& reclaim) { machine_reclaimed_ = reclaim.time; });
  block.completed.connect([this](const BlockRequest& request) { on_request(request); });
}

void Refaults::on_request(const BlockRequest& request) {
  if (request.operation != Operation::kRead && request.operation != Operation::kWrite) return;
  if (!remember(request) || request.operation != Operation::kRead || request.submitter.idle()) return;
  const Nanos lately = request.queued - kPressureLasts;
  if (const auto own = by_family_.find(family_of(request.submitter));
      own != by_family_.end() && own->second.time >= lately) {
    completed({request, own->second.at_cgroup_limit});
  } else if (machine_reclaimed_ >= lately && request.readahead) {
    // Direct I/O reads the same sectors again however much memory there is, but never reads ahead.
    completed({request, false});
  }
}

// Whether most of its pages were known. Only whole pages count, or neighbours would seem to repeat each
// other.
bool Refaults::remember(const BlockRequest& request) {
  if (recent_.size() >= kMostStretches || request.completed - recent_since_ > kGeneration) {
    older_.swap(recent_);
    recent_.clear();
    if (request.completed - recent_since_ > 2 * kGeneration) older_.clear();
    recent_since_ = request.completed;
  }
  const std::uint64_t first = request.sector / kSectorsInPage;
  const std::uint64_t pages = std::min(request.bytes / kPageBytes, kMostPagesInRequest);
  std::uint64_t known = 0;
  for (std::uint64_t page = first; page < first + pages;) {
    const std::uint64_t offset = page % kPagesInStretch;
    const std::uint64_t count = std::min(kPagesInStretch - offset, first + pages - page);
    const std::uint64_t mask = ~std::uint64_t{0} >> (kPagesInStretch - count) << offset;
    const Pages::key_type key{request.device, page / kPagesInStretch};
    const auto old = older_.find(key);
    std::uint64_t& bits = recent_[key];
    known += std::popcount((bits | (old != older_.end() ? old->second : 0)) & mask);
    bits |= mask;
    page += count;
  }
  return 2 * known > pages;
}

}  // namespace patlab::model
