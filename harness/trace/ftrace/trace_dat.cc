// libtracecmd trusts its input, so it runs in a child process, which copies the events to a perf.data.
#include <absl/container/flat_hash_set.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <vector>

#include "base/fd.h"
#include "base/files.h"
#include "base/late_library.h"
#include "base/sanitized.h"
#include "trace/bounds.h"
#include "trace/ftrace/ftrace.h"
#include "trace/naming.h"
#include "trace/perf/perf.h"
#include "trace/perf/writer.h"
#include "trace/words.h"

// trace-cmd.h includes tracefs.h, which it does not need and which is not valid C++.
#define _TRACE_FS_H  // NOLINT(bugprone-reserved-identifier)
#include <trace-cmd.h>

namespace patlab::trace::ftrace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kRoundBytes = std::size_t{256} << 10;

struct LibTraceCmd : LateLibrary {
  using Getter = const char*(tracecmd_input*);

  LibTraceCmd() : LateLibrary("libtracecmd.so.1") {}

  PATLAB_LATE(tracecmd_open);
  PATLAB_LATE(tracecmd_get_tep);
  PATLAB_LATE(tracecmd_buffer_instances);
  PATLAB_LATE(tracecmd_buffer_instance_handle);
  PATLAB_LATE(tracecmd_iterate_events_multi);
  PATLAB_LATE(tep_data_type);
  PATLAB_LATE(tep_data_pid);
  PATLAB_LATE(tep_data_comm_from_pid);
  PATLAB_LATE(tep_find_event);
  PATLAB_LATE(tep_get_cpus);
  PATLAB_LATE(tep_get_long_size);
  PATLAB_LATE(tep_is_file_bigendian);
  // Not in the header, nor in every version.
  Getter* get_clock = find<Getter>("tracecmd_get_trace_clock");
  Getter* get_uname = find<Getter>("tracecmd_get_uname");
};

std::string format_text(const tep_event& event) {
  std::string text = fmt::format("name: {}\nID: {}\n", event.name, event.id);
  for (const tep_format_field* field : {event.format.common_fields, event.format.fields}) {
    for (; field != nullptr; field = field->next) {
      const bool inline_array =
          (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) == TEP_FIELD_IS_ARRAY;
      text += fmt::format("field:{} {}{};offset:{};size:{};signed:{:d};\n", field->type, field->name,
                          inline_array ? "[]" : "", field->offset, field->size,
                          (field->flags & TEP_FIELD_IS_SIGNED) != 0);
    }
  }
  return text;
}

class Converter {
 public:
  Converter(const LibTraceCmd& lib, const fs::path& folder)
      : lib_(lib), folder_(folder), records_(Fd::open(folder / "data.0", O_WRONLY | O_CREAT)) {}

  void convert(const fs::path& file) {
    tracecmd_input* top = lib_.tracecmd_open(file.c_str(), TRACECMD_FL_LOAD_NO_PLUGINS);
    if (top == nullptr) fail("cut short or damaged: libtracecmd cannot open it");
    tep_ = lib_.tracecmd_get_tep(top);
    if (lib_.tep_is_file_bigendian(tep_))
      fail("trace.dat from a big-endian machine is not supported; use trace-cmd report");
    std::vector<tracecmd_input*> buffers = {top};
    for (int i = 0; i < lib_.tracecmd_buffer_instances(top); ++i) {
      if (tracecmd_input* instance = lib_.tracecmd_buffer_instance_handle(top, i))
        buffers.push_back(instance);
    }
    const auto on_record = [](tracecmd_input*, tep_record* record, int, void* self) {
      static_cast<Converter*>(self)->add(*record);
      return 0;
    };
    lib_.tracecmd_iterate_events_multi(buffers.data(), static_cast<int>(buffers.size()), on_record, this);
    flush();
    write_header(buffers.back());
  }

 private:
  void add(tep_record& record) {
    const int tid = lib_.tep_data_pid(tep_, &record);
    const perf::Writer::Where where{static_cast<Nanos>(record.ts), static_cast<std::uint32_t>(record.cpu),
                                    tid, tid};
    if (tid != 0 && named_.insert(tid).second) {
      const std::string_view comm = lib_.tep_data_comm_from_pid(tep_, tid);
      if (comm != "<...>") writer_.comm(where, comm);
    }
    if (record.missed_events != 0) writer_.lost(where, std::max(record.missed_events, 0LL));
    const auto id = static_cast<std::uint16_t>(lib_.tep_data_type(tep_, &record));
    happened_[id] = true;
    writer_.sample(id, where, {static_cast<const char*>(record.data), static_cast<std::size_t>(record.size)});
    if (writer_.bytes.size() >= kRoundBytes) flush();
  }

  void flush() {
    writer_.end_round();
    write_all(records_.get(), writer_.bytes, "a scratch file");
    writer_.bytes.clear();
  }

  // The file describes every event that the kernel has, so only those that happened are known to be enabled.
  void write_header(tracecmd_input* handle) {
    std::vector<perf::Writer::Format> formats;
    for (int id = 0; id < std::ssize(happened_); ++id) {
      if (const tep_event* event = happened_[id] ? lib_.tep_find_event(tep_, id) : nullptr)
        formats.push_back({static_cast<std::uint64_t>(id), event->system, format_text(*event)});
    }
    if (formats.empty()) fail("no events in it");
    const auto ask = [&](LibTraceCmd::Getter* getter) {
      return std::string_view(getter != nullptr && getter(handle) != nullptr ? getter(handle) : "");
    };
    std::string_view uname = ask(lib_.get_uname);  // "Linux host release machine"
    const auto word = [&] { return std::string(take_until(uname, ' ')); };
    word();
    const Source source{
        .host = word(), .kernel_release = word(), .cpus = lib_.tep_get_cpus(tep_), .machine = word()};
    writer_.header(formats, source, clock_id(ask(lib_.get_clock)), lib_.tep_get_long_size(tep_));
    writer_.feature(perf::kFolderFeature, "1");
    write_file(folder_ / "data", writer_.bytes);
  }

  static std::optional<int> clock_id(std::string_view name) {
    const std::map<std::string_view, std::optional<int>> ids = {{"mono", CLOCK_MONOTONIC},
                                                                {"mono_raw", CLOCK_MONOTONIC_RAW},
                                                                {"boot", CLOCK_BOOTTIME},
                                                                {"tai", CLOCK_TAI},
                                                                {"perf", std::nullopt}};
    return ids.contains(name) ? ids.at(name) : perf::kFtraceClockId;
  }

  const LibTraceCmd& lib_;
  fs::path folder_;
  Fd records_;
  tep_handle* tep_ = nullptr;
  perf::Writer writer_;
  std::vector<bool> happened_ = std::vector<bool>(1 << 16);  // By id.
  absl::flat_hash_set<int> named_;
};

void limit(decltype(RLIMIT_CPU) resource, rlim_t most) {
  const rlimit both{most, most};
  setrlimit(resource, &both);
}

[[noreturn]] void convert_in_child(const LibTraceCmd& lib, const fs::path& file, std::uint64_t size,
                                   const fs::path& folder) {
  try {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    limit(RLIMIT_CORE, 0);
    limit(RLIMIT_CPU, 5 + (size >> 20));
    if (!kSanitized) limit(RLIMIT_DATA, std::uint64_t{2} << 30);
    limit(RLIMIT_FSIZE, kFreeExpansionBytes + kMostExpansion * size);
    const Fd nowhere = Fd::open("/dev/null", O_WRONLY);
    dup2(nowhere.get(), STDOUT_FILENO);
    dup2(nowhere.get(), STDERR_FILENO);
    try {
      Converter(lib, folder).convert(file);
      _exit(0);
    } catch (const Error& error) {
      write_file(folder / "error", error.what());
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): the exit status says it.
  }
  _exit(1);
}

}  // namespace

bool is_trace_dat(std::string_view head) { return head.starts_with("\x17\x08\x44tracing"); }

std::shared_ptr<Reader> open_trace_dat(const fs::path& file) {
  const ScratchDir scratch;  // What is mapped outlives it.
  const std::uint64_t size = fs::file_size(file);
  naming(file, [&] {
    static const LibTraceCmd lib;
    const pid_t child = checked(fork(), "fork");
    if (child == 0) convert_in_child(lib, file, size, scratch.path());
    int status = 1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (fs::exists(scratch.path() / "error")) fail("{}", read_file(scratch.path() / "error"));
    if (status != 0) fail("cut short or damaged: libtracecmd could not read it to the end");
  });
  return perf::open_converted_ftrace(scratch.path() / "data", file);
}

}  // namespace patlab::trace::ftrace
