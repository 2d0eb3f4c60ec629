#include "loop/lab/disguise.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "base/error.h"
#include "judge/truth.h"

namespace patlab::loop::lab {
namespace {

constexpr int kMinorBits = 20;
constexpr std::int64_t kLastFixedId = 2;  // The idle task, init and kthreadd.
constexpr std::size_t kLongestComm = 15;
constexpr std::uint64_t kPage = 4096, kMostPagesOfSlide = 1 << 16;

// Where Linux puts nothing of its own, so that no other address falls into an image.
std::uint64_t base_of(std::string_view image, std::uint64_t index) {
  if (image == kKernelImage) return 0xffffff0010000000;
  if (image == kModuleImage) return 0xffffff8010000000;
  return 0x500000000000 + (index << 36);
}

// The kernel's and the libraries' own names are what a student has to go by.
bool keeps_names(std::string_view image) {
  return image != kModuleImage && image != kProgramImage && image != kCountedImage;
}

}  // namespace

Disguise::Disguise(const Atlas& atlas, const Survey& survey, std::uint64_t seed)
    : survey_(survey),
      random_(seed),
      delay_(100 * kSecond + random_() % (800 * kSecond) - survey.begin),
      slide_((1 + random_() % kMostPagesOfSlide) * kPage) {
  for (const auto& [path, symbols] : atlas) {
    if (path == kCountedImage ? survey.counted_functions.empty() : survey.spots.empty()) continue;
    std::vector<std::pair<std::string_view, bool>> shuffled(symbols.begin(), symbols.end());
    std::ranges::shuffle(shuffled, random_);
    places_[{path, {}}] = {images_.size(), 0};
    Image image{path, base_of(path, images_.size()) - slide_};
    image.symbols.reserve(shuffled.size());
    for (const auto& [name, is_code] : shuffled) {
      places_[{path, name}] = {images_.size(), image.symbols.size()};
      image.symbols.push_back({keeps_names(path) ? std::string(name)
                               : is_code         ? fmt::format("fn_{}", draw(Sort::kFunction))
                                                 : fmt::format("var_{}", draw(Sort::kData)),
                               is_code});
    }
    images_.push_back(std::move(image));
  }
}

std::int64_t Disguise::draw(Sort sort) {
  const auto index = static_cast<std::size_t>(sort);
  const std::uint64_t count = kFirstNumbers[index + 1] - kFirstNumbers[index];
  if (drawn_[index].size() == count) fail("more than the limit of {} names of one kind", count);
  while (true) {
    const std::int64_t number = kFirstNumbers[index] + static_cast<std::int64_t>(random_() % count);
    if (drawn_[index].insert(number).second) return number;
  }
}

std::int64_t Disguise::number_for(Sort sort, std::int64_t old) {
  std::int64_t& number = numbers_[{sort, old}];
  if (number == 0) number = draw(sort);
  return number;
}

std::int64_t Disguise::number_for(Sort sort, std::string_view old) {
  std::int64_t& number = names_[{sort, std::string(old)}];
  if (number == 0) number = draw(sort);
  return number;
}

std::int64_t Disguise::id(std::int64_t id) { return id <= kLastFixedId ? id : number_for(Sort::kTask, id); }

std::int64_t Disguise::device(std::int64_t device) {
  return device == 0 ? 0 : device >> kMinorBits << kMinorBits | number_for(Sort::kDisk, device);
}

std::string Disguise::device(std::string_view major_and_minor) {
  const std::string text(major_and_minor);
  const std::size_t colon = text.find(':');
  std::uint32_t major = 0, minor = 0;
  if (colon == std::string::npos || !absl::SimpleAtoi(text.substr(0, colon), &major) ||
      !absl::SimpleAtoi(text.substr(colon + 1), &minor)) {
    return disk_name(text);
  }
  return fmt::format("{}:{}", major, number_for(Sort::kDisk, std::int64_t{major} << kMinorBits | minor));
}

std::string Disguise::disk_name(std::string_view name) {
  return name.empty() ? "" : fmt::format("disk{}", number_for(Sort::kDisk, name));
}

std::string Disguise::thread_name(std::string_view name) {
  // After the dash comes the last work that it did, perhaps before the trace.
  if (name.starts_with("kworker/")) return std::string(name.substr(0, name.find('-')));
  if (name.empty() || name.starts_with("swapper") || survey_.harmless_names.contains(name))
    return std::string(name);
  return fmt::format("task-{}", number_for(Sort::kTask, name));
}

// A program's threads are named after its file.
std::string Disguise::path(std::string_view path) {
  return "/usr/bin/" + thread_name(path.substr(path.rfind('/') + 1, kLongestComm));
}

std::uint64_t Disguise::address(std::int64_t pid, std::uint64_t address) const {
  constexpr std::uint64_t kLowestMoved = std::uint64_t{1} << 40;  // Smaller ones may be flags.
  const std::optional<Spot>* spot = survey_.find(pid, address);
  if (spot == nullptr || !*spot) return address < kLowestMoved ? address : address - slide_;
  const auto [image, index] = places_.at({(*spot)->image, (*spot)->symbol});
  return ((*spot)->symbol.empty() ? images_[image].base + kSymbolSize : images_[image].address(index)) +
         (*spot)->offset;
}

const std::string& Disguise::symbol(std::string_view image, std::string_view name) const {
  const auto [in, index] = places_.at({image, name});
  return images_[in].symbols[index].name;
}

// The truth gives a function without its namespaces.
std::string Disguise::function(const std::string& name) const {
  const auto is_it = [&](const std::string& known) {
    return judge::matches(function_party(known), function_party(name));
  };
  if (const auto found = std::ranges::find_if(survey_.counted_functions, is_it);
      found != survey_.counted_functions.end())
    return symbol(kCountedImage, *found);
  std::string least;  // So that the table's order does not matter.
  for (const auto& [address, spot] : survey_.spots) {
    if (!spot || keeps_names(spot->image) || !is_it(spot->symbol)) continue;
    const std::string& alias = symbol(spot->image, spot->symbol);
    if (least.empty() || alias < least) least = alias;
  }
  return least;
}

std::string Disguise::endpoint(const std::string& address_and_port) {
  const std::size_t start = address_and_port.rfind(':') + 1;
  std::int64_t old = 0;
  if (!absl::SimpleAtoi(address_and_port.substr(start), &old)) return {};
  return address_and_port.substr(0, start) + std::to_string(port(old));
}

Party Disguise::party(const Party& actual) {
  Party party{.kind = actual.kind, .local = endpoint(actual.local), .remote = endpoint(actual.remote)};
  if (actual.pid) party.pid = id(*actual.pid);
  if (actual.tid) party.tid = id(*actual.tid);
  if (actual.kind == Party::Kind::kThread || actual.kind == Party::Kind::kProcess) {
    const auto seen = std::ranges::find(survey_.tasks, actual.tid ? actual.tid : actual.pid,
                                        [](const Party& task) { return task.tid ? task.tid : task.pid; });
    party.comm = thread_name(actual.comm.empty() && seen != survey_.tasks.end() ? seen->comm : actual.comm);
  } else if (actual.kind == Party::Kind::kDevice) {
    party.name = disk_name(actual.name);
    party.device = device(actual.device);
  } else if (!actual.name.empty()) {
    party.name = function(actual.name);
  }
  const std::int64_t pid = actual.pid.value_or(0);
  if (const std::optional<Spot>* spot = actual.address ? survey_.find(pid, *actual.address) : nullptr) {
    party.address = address(pid, *actual.address);
    if (*spot && !(*spot)->is_code) {
      party.name = symbol((*spot)->image, (*spot)->symbol);
      if ((*spot)->offset != 0) party.name += fmt::format("+{:#x}", (*spot)->offset);
    }
  }
  return party;
}

}  // namespace patlab::loop::lab
