#include "cli/thread_options.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "trace/counter_file.h"

namespace patlab::cli {
namespace {

// The fields with which an event names one thread: its id, its process and its name.
using Mention = std::array<std::string_view, 3>;

std::vector<Mention> mentions_in(const trace::EventType& type) {
  std::vector<Mention> all = {{"context.tid", "context.pid", "context.comm"},
                              {"context.vtid", "context.vpid", "context.procname"}};
  // Where there is no "tid", the kernel's "pid" is a thread's id.
  const auto add = [&](std::string_view tid, std::string_view pid, std::string_view comm) {
    all.push_back(type.find(tid) >= 0 ? Mention{tid, pid, comm} : Mention{pid, "", comm});
  };
  const bool of_scheduler = type.name.starts_with("sched");
  if (type.name == "lttng_statedump_process_state") add("tid", "pid", "name");
  if (type.name.ends_with("task_newtask")) all.push_back({"pid", "clone_flags", "comm"});
  if (of_scheduler || type.side_band || type.name.starts_with("block") || type.name.ends_with("mark_victim"))
    add("tid", "pid", "comm");
  if (of_scheduler) {
    add("prev_tid", "prev_pid", "prev_comm");
    add("next_tid", "next_pid", "next_comm");
    add("child_tid", "child_pid", "child_comm");
  }
  std::erase_if(all, [&](const Mention& fields) {
    return std::ranges::all_of(fields, [&](std::string_view field) { return type.find(field) < 0; });
  });
  return all;
}

class Search final : public trace::Sink {
 public:
  Search(const TraceInput& input, const trace::Trace& trace)
      : tids(input.tids.begin(), input.tids.end()),
        pids(input.pids.begin(), input.pids.end()),
        comms(input.comms),
        mentions_(trace.types().size()) {
    for (trace::TypeId id = 0; id < mentions_.size(); ++id) {
      std::vector<int> fields;
      for (const Mention& mention : mentions_[id] = mentions_in(trace.types()[id])) {
        for (const std::string_view name : mention) fields.push_back(trace.types()[id].find(name));
      }
      if (!fields.empty()) selection.wanted.push_back({id, std::move(fields)});
    }
  }

  void on_events(std::span<const trace::Event> events) override {
    constexpr std::int64_t kCloneThread = 0x10000;
    for (const trace::Event& event : events) {
      const trace::Value* values = event.values;
      for (const Mention& mention : mentions_[event.type]) {
        std::int64_t pid = values[1].integer;
        if (mention[1] == "clone_flags")
          pid = (pid & kCloneThread) != 0 ? kAnotherProcess : values[0].integer;
        note(values[0].integer, pid, values[2].text());
        values += mention.size();
      }
    }
  }
  void on_loss(const trace::Loss&) override {}
  bool has_enough() const override { return tids.empty() && pids.empty() && comms.empty(); }

  void note(const Party& party) { note(party.tid.value_or(-1), party.pid.value_or(0), party.comm); }

  // What has not been seen yet.
  std::set<std::int64_t> tids, pids;
  std::vector<std::string> comms;
  // Those of `pids` that are the id of a thread; of one that is known to be in another process.
  std::set<std::int64_t> threads, members;
  trace::Selection selection;

 private:
  static constexpr std::int64_t kAnotherProcess = INT64_MAX;

  void note(std::int64_t tid, std::int64_t pid, std::string_view comm) {
    tids.erase(tid);
    if (pid > 0) pids.erase(pid);
    if (pids.contains(tid)) (pid > 0 ? members : threads).insert(tid);
    if (!comm.empty()) std::erase_if(comms, [&](const std::string& name) { return is_comm_of(name, comm); });
  }

  std::vector<std::vector<Mention>> mentions_;  // By type.
};

}  // namespace

std::vector<std::string> check_thread_options(const TraceInput& input, const trace::Trace& trace,
                                              const std::string& path) {
  Search search(input, trace);
  const std::size_t asked = search.tids.size() + search.pids.size() + search.comms.size();
  for (const trace::CounterTable& table : trace::read_counters(trace.other_files())) {
    search.note(table.process);
    for (const trace::CounterTable::Row& row : table.rows) search.note(row.party);
  }
  trace.read(search.selection, search);

  std::vector<std::string> absent, warnings;
  for (const std::int64_t tid : search.tids) absent.push_back(fmt::format("--tid {}", tid));
  for (const std::int64_t pid : search.pids) {
    if (search.members.contains(pid)) {
      absent.push_back(fmt::format("--pid {} (a thread of another process; use --tid)", pid));
    } else if (search.threads.contains(pid)) {
      warnings.push_back(fmt::format(
          "{0} does not say which threads process {1} has, so --pid {1} keeps only thread {1}", path, pid));
    } else {
      absent.push_back(fmt::format("--pid {}", pid));
    }
  }
  for (const std::string& comm : search.comms) absent.push_back(fmt::format("--comm '{}'", comm));
  if (absent.empty()) return warnings;
  warnings.push_back(fmt::format("{}: no thread matches {}", path, absl::StrJoin(absent, " or ")));
  if (absent.size() == asked) fail("{}", warnings.back());
  return warnings;
}

}  // namespace patlab::cli
