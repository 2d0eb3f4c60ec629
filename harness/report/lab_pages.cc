#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "detect/pattern.h"
#include "report/lab.h"
#include "trace/counter_file.h"

namespace patlab::report {
namespace {

namespace lab = loop::lab;
using Node = pugi::xml_node;

constexpr const char* kStyle =
    "body{font:17px/1.5 system-ui,sans-serif;color:#1a1a1a;max-width:62em;margin:2em auto;padding:0 1em}"
    "h2{margin:1.6em 0 .4em;border-bottom:1px solid #ccc}a{color:#0060a8}"
    "table{border-collapse:collapse;margin:.6em 0}th,td{text-align:left;vertical-align:top;padding:.2em "
    "1.2em .2em 0}"
    "tr+tr{border-top:1px solid #e4e4e4}td:first-child{white-space:nowrap}"
    ".numbers td+td,.numbers th+th{text-align:right;font-variant-numeric:tabular-nums}"
    "details{margin:.3em 0}details p,details table{margin:.3em 0 .6em "
    "1.1em}summary{cursor:pointer;color:#555}"
    "fieldset{border:0;margin:.6em 0;padding:0}select,input,button{font:inherit;margin:0 1em 0 .4em}";

// Without the three characters that pugixml escapes, since a browser would not undo that in a script.
constexpr const char* kSaveScript = R"(
document.querySelector('button').onclick = function () {
  const student = this.value;
  const rows = [...document.querySelectorAll('fieldset')].map(function (answer) {
    const culprit = answer.querySelector('input').value.replaceAll('"', '""');
    return `${student},${answer.name},${answer.querySelector('select').value},"${culprit}"\n`;
  });
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob(['student,trace,pattern,culprit\n', ...rows], {type: 'text/csv'}));
  link.download = `${student}.csv`;
  link.click();
};)";

Node add(Node parent, const char* tag, std::string_view text = {}) {
  Node node = parent.append_child(tag);
  if (!text.empty()) node.text() = printable(text).c_str();
  return node;
}

void add_text(Node parent, const char* text) { parent.append_child(pugi::node_pcdata).set_value(text); }

// In another tab, so that the answers so far stay.
void add_link(Node parent, const std::string& file) {
  Node link = add(parent, "a", file);
  link.append_attribute("href") = file.c_str();
  link.append_attribute("target") = "_blank";
}

void add_row(Node table, const char* tag, const std::vector<std::string>& cells) {
  const Node row = add(table, "tr");
  for (const std::string& cell : cells) add(row, tag, cell);
}

std::string page(std::string_view title, const std::function<void(Node body)>& fill) {
  pugi::xml_document document;
  Node html = add(document, "html");
  html.append_attribute("lang") = "en";
  const Node head = add(html, "head");
  add(head, "meta").append_attribute("charset") = "utf-8";
  add(head, "title", title);
  add(head, "style", kStyle);
  const Node body = add(html, "body");
  add(body, "h1", title);
  fill(body);
  std::ostringstream out;
  out << "<!doctype html>\n";
  document.save(out, "", pugi::format_no_declaration | pugi::format_no_empty_element_tags);
  return out.str();
}

void add_instructions(Node body, std::size_t traces) {
  add(body, "p",
      fmt::format("Each of these {} traces is of a Linux machine at work. It shows one of the patterns that "
                  "are listed at the end, or is healthy. Busy is not the same as ill. A timeline opens with "
                  "the tracers (lttng, perf, agent) starting up, which is never the answer.",
                  traces));
  const Node task = add(body, "p",
                        "Answer below each trace, press \"Save the answers\" before you close this page, and "
                        "hand in that file. Or fill in ");
  add_link(task, "answers.csv");
  add_text(task, ". For each trace there is a point for the pattern, and one for the culprit.");
  const Node table = add(body, "table");
  add_row(table, "td",
          {"pattern", "Its name from the list, or \"none\" for a healthy trace, which has no culprit."});
  add_row(
      table, "td",
      {"culprit",
       "Of the kind that the list gives: a thread or process by name or id, a lock by address, a function, "
       "call site or device by name, or a socket by port. One is enough. Naming an innocent one too loses "
       "the point."});
}

void add_files(Node body, const std::string& name, bool has_timeline) {
  const Node list = add(body, "ul");
  const auto add_file = [&](const char* ending, const char* use) {
    const Node item = add(list, "li");
    add_link(item, name + ending);
    add_text(item, use);
  };
  add_file(".html", has_timeline ? ": the timeline." : ": simulated counts for each function.");
  if (has_timeline)
    add_file(".pftrace.gz", ": threads, locks, disks and samples. Open it at ui.perfetto.dev.");
  add_file(".zip", has_timeline ? ": every event, for Trace Compass or babeltrace2."
                                : ": the files, for cg_annotate.");
}

void add_answer(Node body, const std::string& name) {
  Node answer = add(body, "fieldset");
  answer.append_attribute("name") = name.c_str();
  const Node choice = add(add(answer, "label", "Pattern"), "select");
  add(choice, "option");
  add(choice, "option", lab::kHealthy);
  for (const detect::Pattern& pattern : detect::patterns()) add(choice, "option", pattern.name);
  add(add(answer, "label", "Culprit"), "input");
}

// "a thread or a lock"
std::string one_of(const std::set<Party::Kind>& kinds) {
  std::set<std::string> names;
  for (const Party::Kind kind : kinds) {
    const std::string name = Json(Party{kind})["kind"];
    names.insert(name == "site" ? "a call site" : "a " + name);
  }
  return fmt::format("{}", fmt::join(names, " or "));
}

void add_hints(Node body, const lab::Hints& hints, int count) {
  std::set<Party::Kind> kinds;
  for (const auto& suspect : hints.suspects) kinds.insert(suspect.culprit);
  const std::array<std::string, kMostHints> texts{
      hints.moments ? fmt::format("Compare the first work, at {:.1f} s, with what goes on around {:.1f} s.",
                                  to_seconds(hints.moments->begin), to_seconds(hints.moments->end))
                    : "Totals mislead. Divide each function's misses by its instructions, loads or branches.",
      fmt::format("If anything is wrong, look for {} to blame.", one_of(kinds)),
      "If anything is wrong, it is one of these. This is how a detector tells each:"};
  constexpr std::array<const char*, kMostHints> kTitles{"Hint 1: where to look", "Hint 2: what to look for",
                                                        "Hint 3: a short list"};
  for (int i = 0; i < count; ++i) {
    const Node hint = add(body, "details");
    add(hint, "summary", kTitles[i]);
    add(hint, "p", texts[i]);
    if (i + 1 < kMostHints) continue;
    const Node table = add(hint, "table");
    for (const auto& suspect : hints.suspects)
      add_row(table, "td", {suspect.pattern, std::string(detect::find_pattern(suspect.pattern).rule)});
  }
}

void add_counts(Node body, trace::CounterTable counts) {
  constexpr std::size_t kRows = 25;
  constexpr std::array<const char*, trace::kCounterCount> kHeadings{
      "Cycles", "CPU ns",       "Instructions",          "Branches",    "Mispredicts",
      "Loads",  "Cache misses", "Cache misses of loads", "dTLB misses", "iTLB misses"};
  add(body, "h2", describe(counts.process));
  Node table = add(body, "table");
  table.append_attribute("class") = "numbers";
  const auto add_line = [&](const char* tag, const std::string& first, const auto& cell_of) {
    std::vector<std::string> cells{first};
    for (std::size_t i = 0; i < kHeadings.size(); ++i) {
      if (counts.counted[i]) cells.push_back(cell_of(i));
    }
    add_row(table, tag, cells);
  };
  add_line("th", "Function", [&](std::size_t i) { return kHeadings[i]; });
  std::ranges::stable_sort(counts.rows, {},
                           [](const auto& row) { return -row.counts[trace::kInstructions]; });
  counts.rows.resize(std::min(counts.rows.size(), kRows));
  for (const auto& row : counts.rows) {
    add_line("td", row.party.name.empty() ? "(code without a name)" : row.party.name,
             [&](std::size_t i) { return fmt::format("{:.0f}", row.counts[i]); });
  }
}

}  // namespace

std::string worksheet_html(std::string_view student, std::span<const lab::Hints> traces, int hints,
                           const lab::CulpritKinds& culprits) {
  return page(fmt::format("Worksheet for {}", student), [&](Node body) {
    add_instructions(body, traces.size());
    for (std::size_t i = 0; i < traces.size(); ++i) {
      add(body, "h2", lab::trace_name(i));
      add_files(body, lab::trace_name(i), traces[i].moments.has_value());
      add_hints(body, traces[i], hints);
      add_answer(body, lab::trace_name(i));
    }
    add(body, "button", "Save the answers").append_attribute("value") = std::string(student).c_str();
    add_text(add(body, "script"), kSaveScript);
    add(body, "h2", "The patterns");
    const Node table = add(body, "table");
    add_row(table, "th", {"Pattern", "What goes wrong", "The culprit is"});
    for (const detect::Pattern& pattern : detect::patterns()) {
      const auto kinds = culprits.find(std::string(pattern.name));
      add_row(table, "td",
              {std::string(pattern.name), std::string(pattern.summary),
               kinds == culprits.end() ? "" : one_of(kinds->second)});
    }
  });
}

std::string counts_html(const trace::Trace& trace, std::string_view title) {
  return page(title, [&](Node body) {
    add(body, "p", "Counts that Cachegrind simulated, in a run of the program for each table.");
    for (trace::CounterTable& counts : trace::read_counters(trace.other_files()))
      add_counts(body, std::move(counts));
  });
}

std::string key_html(const lab::Key& key) {
  return page("Answer key", [&](Node body) {
    add(body, "p",
        fmt::format("Not for students. Times count from each trace's first event. The seed is {}.",
                    key.seed));
    std::set<std::string> patterns;
    for (std::size_t student = 0; student < key.students.size(); ++student) {
      add(body, "h2", lab::student_name(student, key.students.size()));
      const Node table = add(body, "table");
      add_row(table, "th", {"Trace", "Pattern", "Culprits", "Victims", "When", "What happened"});
      std::size_t index = 0;
      for (const lab::Solution& one : key.students[student]) {
        const std::string when =
            !one.span ? ""
                      : fmt::format("{:.2f} to {:.2f} s", to_seconds(one.span->begin - one.start),
                                    to_seconds(one.span->end - one.start));
        const std::string also =
            one.also_right.empty() ? "" : fmt::format(" (or {})", fmt::join(one.also_right, ", "));
        add_row(table, "td",
                {lab::trace_name(index++), one.pattern + also, describe(one.culprits),
                 one.victims.empty() ? "" : describe(one.victims), when, one.about});
        if (one.pattern != lab::kHealthy) patterns.insert(one.pattern);
      }
    }
    for (const std::string& name : patterns) {
      add(body, "h2", name);
      add(body, "p", detect::find_pattern(name).story);
      add(body, "p", detect::find_pattern(name).advice);
    }
  });
}

}  // namespace patlab::report
