#include "model/kernel_symbols.h"

#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <ctime>

#include "base/files.h"
#include "model/binaries.h"
#include "trace/words.h"

namespace patlab::model {
namespace {

using Entry = KernelSymbols::Entry;

constexpr std::string_view kKernelMapping = "[kernel.kallsyms]";
constexpr std::size_t kUsualLineLength = 32;

// "ffffffffc0201000 t name\t[module]"
std::vector<Entry> parse_kallsyms(std::string_view text) {
  std::vector<Entry> entries;
  entries.reserve(text.size() / kUsualLineLength);
  while (!text.empty()) {
    std::string_view line = trace::take_until(text, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    Entry entry;
    line.remove_prefix(std::from_chars(line.begin(), line.end(), entry.address, 16).ptr - line.begin());
    if (entry.address == 0 || line.size() < 4 || line[1] == 'A' || line[1] == 'a') continue;
    entry.name = line.substr(3);
    if (line.ends_with(']') || line.ends_with(' ')) {
      entry.module = line.substr(std::min(line.find('['), line.size()));
      entry.name = entry.name.substr(0, entry.name.find_first_of(" \t"));
    }
    entries.push_back(entry);
  }
  // Only the modules' symbols are out of order. Of several names for one address the last is used, as perf
  // does.
  const auto modules = std::ranges::is_sorted_until(entries, {}, &Entry::address);
  std::ranges::stable_sort(modules, entries.end(), {}, &Entry::address);
  std::ranges::inplace_merge(entries, modules, {}, &Entry::address);
  return entries;
}

bool written_since_boot(const std::filesystem::path& file) {
  struct stat status{};
  struct sysinfo system{};
  return stat(file.c_str(), &status) == 0 && sysinfo(&system) == 0 &&
         status.st_mtime >= std::time(nullptr) - system.uptime;
}

// perf names a module's mapping "[name]" or by its file, where '-' may stand for '_'.
bool is_module(const Mapping* mapping, std::string_view module) {
  if (mapping == nullptr) return false;
  std::string name = std::filesystem::path(mapping->file->path).filename();
  std::ranges::replace(name, '-', '_');
  return name == module || "[" + name.substr(0, name.find(".ko")) + "]" == module;
}

}  // namespace

KernelSymbols::KernelSymbols(const trace::Trace& trace, const Mappings& mappings) : mappings_(mappings) {
  for (const std::filesystem::path& dir : trace.symbol_dirs()) {
    if (load(dir / "kallsyms") || load(dir / "proc/kallsyms")) return;
  }
  if (mappings.empty()) return;
  const trace::Source& source = trace.sources()[mappings.front().file->source];
  live_ = recorded_here(source) && written_since_boot(source.path) && load("/proc/kallsyms");
}

bool KernelSymbols::load(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored) || access(file.c_str(), R_OK) != 0) return false;
  text_ = read_file(file);
  // A corpus keeps these apart.
  if (const std::string modules = file.string() + ".modules"; access(modules.c_str(), R_OK) == 0)
    text_ += read_file(modules);
  entries_ = parse_kallsyms(text_);
  const auto named = [&](std::string_view name) { return std::ranges::find(entries_, name, &Entry::name); };
  for (const Mapping& mapping : mappings_) {
    // perf appends a symbol's name, and gives that symbol's address as the offset.
    if (!mapping.file->path.starts_with(kKernelMapping) || mapping.file_offset == 0) continue;
    const auto anchor = named(std::string_view(mapping.file->path).substr(kKernelMapping.size()));
    if (anchor == entries_.end() || anchor->address != mapping.file_offset) entries_.clear();
  }
  // Before the text come offsets of per-CPU variables.
  if (const auto text = named("_stext"); text != entries_.end() && text->address >> 63 != 0) {
    std::erase_if(entries_, [](const Entry& entry) { return entry.address >> 63 == 0; });
  }
  return !entries_.empty();
}

const Entry* KernelSymbols::find(std::uint64_t address) const {
  constexpr std::uint64_t kPageMask = 4095;
  constexpr std::uint64_t kLargestSymbol = std::uint64_t{1} << 20;
  const auto after = std::ranges::upper_bound(entries_, address, {}, &Entry::address);
  if (after == entries_.begin()) return nullptr;
  const Entry& entry = *std::prev(after);
  // kallsyms has no sizes. A symbol ends at the next one, and the last of a module with its page.
  const bool last = after == entries_.end() || after->module != entry.module;
  if (last && address > (entry.address | kPageMask)) return nullptr;
  if (address - entry.address >= kLargestSymbol) return nullptr;
  if (entry.name == "_etext" || entry.name == "_einittext" || entry.name == "_end") return nullptr;
  // Modules may have come and gone since the recording.
  if (live_ && !entry.module.empty() &&
      !is_module(mapping_at(mappings_, address, std::numeric_limits<Nanos>::max()), entry.module)) {
    return nullptr;
  }
  return &entry;
}

}  // namespace patlab::model
