#include "report/thread_times.h"

#include <fmt/core.h>

#include "base/span_json.h"
#include "base/table.h"
#include "model/losses_json.h"
#include "report/losses.h"

namespace patlab::report {

std::string thread_times_text(const analysis::ThreadTimes& times, std::size_t left_out) {
  Table table(
      {">TID", ">PID", "COMM", ">RUNNING", ">RUNNABLE", ">BLOCKED", ">SLEEPS", ">PREEMPTED", ">MIGRATED"});
  for (const analysis::ThreadTime& row : times.threads) {
    table.add({std::to_string(row.thread.tid), row.thread.pid != 0 ? std::to_string(row.thread.pid) : "?",
               fmt::format("{}{}{}", row.thread.comm(), row.host.empty() ? "" : " on ", row.host),
               format_duration(row.times.running), format_duration(row.times.runnable),
               format_duration(row.times.blocked), std::to_string(row.sleeps),
               std::to_string(row.preemptions), std::to_string(row.migrations)});
  }
  std::string text = times.threads.empty() ? "No threads.\n" : table.text();
  if (left_out > 0) text += fmt::format("and {} more; --top 0 shows them all\n", left_out);
  return text + losses_text(times.losses, "Time that a gap may have touched is in no column.");
}

Json thread_times_json(const analysis::ThreadTimes& times, std::size_t left_out) {
  Json json;
  json["clock"] = times.clock;
  put_span(json, times.span);
  json["threads"] = Json::array();
  for (const analysis::ThreadTime& row : times.threads) {
    Json& entry = json["threads"].emplace_back();
    entry["tid"] = row.thread.tid;
    if (row.thread.pid != 0) entry["pid"] = row.thread.pid;
    entry["comm"] = row.thread.comm();
    if (!row.host.empty()) entry["host"] = row.host;
    entry["running_ns"] = row.times.running;
    entry["runnable_ns"] = row.times.runnable;
    entry["blocked_ns"] = row.times.blocked;
    entry["uninterruptible_ns"] = row.uninterruptible;
    entry["sleeps"] = row.sleeps;
    entry["preemptions"] = row.preemptions;
    entry["migrations"] = row.migrations;
  }
  json["threads_left_out"] = left_out;
  put_losses(json, times.losses);
  json["warnings"] = times.warnings;
  return json;
}

}  // namespace patlab::report
