// Finds the traces in what the user named.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "base/mapped_file.h"
#include "trace/archive.h"
#include "trace/clocks.h"
#include "trace/counter_file.h"
#include "trace/ctf/ctf.h"
#include "trace/ftrace/ftrace.h"
#include "trace/hints.h"
#include "trace/perf/perf.h"
#include "trace/state.h"

namespace patlab::trace {
namespace {

namespace fs = std::filesystem;

constexpr int kRecordingFormat = 1;
constexpr std::size_t kHeadSize = 4096;

void check_recording(const fs::path& file) {
  const Json recording = read_json(file);
  const Json format = recording.is_object() ? recording.value("format", Json()) : Json();
  if (!format.is_number_integer()) fail("{}: has no format version", file.string());
  if (format > kRecordingFormat) {
    fail("{}: has format {}, and this patlab reads up to {}; use a newer one", file.string(), format.dump(),
         kRecordingFormat);
  }
}

class Finder {
 public:
  explicit Finder(Trace::State& state) : state_(state) {}

  void add_named(const fs::path& path) {
    if (path == "-") return add_piped(STDIN_FILENO, "standard input");
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) fail("{}: {}", path.string(), error.message());
    if (fs::is_fifo(status)) return add_piped(Fd::open(path, O_RDONLY).get(), path);
    named_.emplace_back();
    if (fs::is_directory(status)) {
      add_folder(path);
      require_a_trace(path,
                      fs::is_empty(path) ? "the folder is empty" : "no trace in this folder or below it");
    } else if (const MappedFile file(path); is_archive(file.bytes())) {
      if (is_new(path)) add_archive(path);
    } else if (path.filename() == "metadata") {
      add_folder(path.has_parent_path() ? path.parent_path() : ".");
    } else if (add_file(path); named_.back().found == 0) {
      const bool is_stream = !file.bytes().empty() && fs::exists(path.parent_path() / "metadata");
      require_a_trace(path, is_stream ? "one stream of a CTF trace; name its folder"
                                      : why_not_a_trace(file.bytes().substr(0, kHeadSize)));
    }
  }

  void finish() {
    Readers& readers = state_.readers;
    const Readers ctf = ctf::open_folders(ctf_folders_, [this](const fs::path& folder, const Error& error) {
      const auto [index, needed] = ctf_origins_.at(folder);
      Named& named = named_[index];
      if (needed || --named.found == 0) refuse(named, error.what());
      named.skipped.emplace_back(error.what());
    });
    readers.insert(readers.begin(), ctf.begin(), ctf.end());
    std::ranges::stable_sort(readers, {}, [](const auto& reader) { return reader->source.tracer; });
    if (recordings_.size() > 1) {
      fail("{} and {} are separate recordings, whose clocks are unrelated. Read them one at a time",
           recordings_[0].string(), recordings_[1].string());
    }
    state_.one_recording = !recordings_.empty() && !events_outside_recording_;
    state_.clock = common_clock(readers, state_.one_recording);
    if (!state_.one_recording) add_gaps_between_sources(state_);
    for (const Named& named : named_) {
      for (const std::string& why : named.skipped) state_.warnings.push_back("skipped " + why);
      if (named.cut) report_cut(named);
    }
    // Mapped files outlive their names, and what goes now is not left behind if patlab is killed.
    if (state_.other_files.empty() && state_.symbol_dirs.empty()) {
      for (auto& unpacked : state_.unpacked) unpacked.folder.reset();
    }
  }

 private:
  // What came of one path that the user named.
  struct Named {
    std::size_t found = 0;
    std::vector<std::string> skipped;  // Why, for each file that looked like a trace and cannot be read.
    std::optional<ArchiveCut> cut;
    fs::path unpacked;
  };

  [[noreturn]] static void refuse(const Named& named, const std::string& why) {
    fail("{}", named.cut ? named.cut->message + "; no whole trace comes before that" : why);
  }

  void require_a_trace(const fs::path& path, std::string_view otherwise) const {
    const Named& named = named_.back();
    if (named.found > 0) return;
    refuse(named, named.skipped.empty() ? fmt::format("{}: {}", path.string(), otherwise) : named.skipped[0]);
  }

  // A recording is read whole or not at all, unless it is known to be cut.
  bool may_skip() const { return !in_recording_ || named_.back().cut; }

  void add_archive(const fs::path& archive) {
    Named& named = named_.back();
    named.unpacked = scratch_for(archive, "");
    named.cut = salvage_archive(archive, named.unpacked);
    add_folder(named.unpacked);
    require_a_trace(archive, "no trace in this archive");
  }

  void report_cut(const Named& named) {
    const auto inside = [](const fs::path& path, const fs::path& folder) {
      return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
    };
    state_.warnings.push_back(named.cut->message + "; what came before was read");
    for (const auto& reader : state_.readers) {
      if (!inside(reader->source.path, named.unpacked)) continue;
      Span span = span_of(*reader, state_.clock).value_or(Span{});
      // Only the folder that the cut is in may lack whole streams.
      const fs::path& last = named.cut->last_file;
      if (last == reader->source.path || !inside(last, reader->source.path)) span.begin = span.end;
      state_.gaps[reader.get()].push_back({span});
    }
  }

  fs::path scratch_for(const std::string& origin, std::string_view file) {
    const auto folder = std::make_shared<const ScratchDir>();
    fs::path path = file.empty() ? folder->path() : folder->path() / file;
    state_.unpacked.insert(state_.unpacked.begin(), {origin, path, folder});
    return path;
  }

  void add_piped(int input, const std::string& name) {
    const fs::path copy = scratch_for(name, "input");
    const Fd out = Fd::open(copy, O_WRONLY | O_CREAT);
    std::string block(kHeadSize * 16, '\0');
    while (const std::size_t size = checked(::read(input, block.data(), block.size()), name)) {
      write_all(out.get(), {block.data(), size}, copy.native());
    }
    add_named(copy);
  }

  // A link may lead back, and a path may be named twice.
  bool is_new(const fs::path& path) {
    const bool added = visited_.insert(fs::canonical(path)).second;
    if (!added && depth_ == 0) ++named_.back().found;
    return added;
  }

  void found_events() {
    ++named_.back().found;
    ++event_sources_;
    events_outside_recording_ |= !in_recording_;
  }

  void add_folder(const fs::path& folder) {
    if (!is_new(folder)) return;
    // A run may keep its control and its report beside its trace.
    if (fs::exists(folder / "truth.json") && fs::exists(folder / "trace/recording.json"))
      return add_folder(folder / "trace");
    const bool has_metadata = fs::is_regular_file(folder / "metadata");
    const bool is_ctf = has_metadata && ctf::may_be_metadata(MappedFile(folder / "metadata").bytes());
    const bool is_recording = fs::is_regular_file(folder / "recording.json");
    if (is_recording) check_recording(folder / "recording.json");
    const bool was_in_recording = std::exchange(in_recording_, in_recording_ || is_recording);
    const std::size_t sources_before = event_sources_;
    if (has_metadata) {
      ctf_folders_.push_back(folder);
      ctf_origins_[folder] = {named_.size() - 1,
                              !may_skip() || (is_ctf && depth_ == 0 && !named_.back().cut)};
      found_events();
    }
    std::vector<fs::directory_entry> entries(fs::directory_iterator(folder), {});
    std::sort(entries.begin(), entries.end());
    ++depth_;
    for (const fs::directory_entry& entry : entries) {
      const fs::path name = entry.path().filename();
      std::error_code ignored;  // A dangling link is no trace.
      if (name.native().starts_with('.') || (is_ctf && name == "index")) continue;
      if (is_recording && name == "symbols") {
        state_.symbol_dirs.push_back(entry.path());
      } else if (entry.is_directory(ignored)) {
        add_folder(entry.path());
      } else if (!is_ctf && entry.is_regular_file(ignored) && name.extension() != ".old") {  // perf's backup.
        add_found_file(entry.path());
      }
    }
    --depth_;
    if (is_recording && event_sources_ > sources_before) recordings_.push_back(folder);
    in_recording_ = was_in_recording;
  }

  void add_found_file(const fs::path& file) {
    try {
      add_file(file);
    } catch (const Error& error) {
      if (!may_skip()) throw;
      named_.back().skipped.emplace_back(error.what());
    }
  }

  void note_skipped(const fs::path& path, std::string_view why) {
    std::vector<std::string>& skipped = named_.back().skipped;
    const std::string note = fmt::format("{}: {}", path.string(), why);
    if (std::ranges::count(skipped, note) == 0) skipped.push_back(note);
  }

  void add_file(const fs::path& file) {
    if (!is_new(file)) return;
    const MappedFile mapped(file);
    const std::string_view head = mapped.bytes().substr(0, kHeadSize);
    if (perf::is_perf_data(head)) {
      add_reader(perf::open_file(file));
    } else if (ftrace::is_trace_dat(head)) {
      add_reader(ftrace::open_trace_dat(file));
    } else if (ftrace::is_text(head)) {
      add_reader(ftrace::open_text(file));
    } else if (is_archive(head)) {
      note_skipped(file, "an archive is read only if it is named itself");
    } else if (ctf::is_stream(head)) {
      if (!fs::exists(file.parent_path() / "metadata"))
        note_skipped(file.has_parent_path() ? file.parent_path() : ".",
                     "CTF streams without their metadata file");
    } else if (is_counter_file(mapped.bytes())) {
      state_.other_files.push_back(file);
      ++named_.back().found;
    }
  }

  void add_reader(std::shared_ptr<const Reader> reader) {
    state_.readers.push_back(std::move(reader));
    found_events();
  }

  Trace::State& state_;
  std::vector<Named> named_;
  std::vector<fs::path> ctf_folders_;
  std::map<fs::path, std::pair<std::size_t, bool>>
      ctf_origins_;  // Its place in named_, and whether it must be readable.
  std::vector<fs::path> recordings_;
  std::set<fs::path> visited_;
  std::size_t event_sources_ = 0;
  int depth_ = 0;
  bool in_recording_ = false;
  bool events_outside_recording_ = false;
};

}  // namespace

Trace Trace::open(const std::vector<fs::path>& paths) {
  auto state = std::make_unique<State>();
  try {
    Finder finder(*state);
    for (const fs::path& path : paths) finder.add_named(path);
    finder.finish();
  } catch (const fs::filesystem_error& error) {
    fail("{}: {}", state->for_user(error.path1()), error.code().message());
  } catch (const Error& error) {
    fail("{}", state->for_user(error.what()));
  }
  return Trace(std::move(state));
}

}  // namespace patlab::trace
