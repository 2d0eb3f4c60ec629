#include <fmt/core.h>

#include "base/files.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/parallel.h"
#include "report/html/html.h"
#include "report/lab.h"
#include "report/perfetto.h"
#include "trace/pack.h"

namespace patlab::report {
namespace {

namespace fs = std::filesystem;
namespace lab = loop::lab;

// The views are made from the blind copy, so they know no more than it does.
void write_exercise(const lab::Lab& exercises, std::size_t student, std::size_t index, const fs::path& kit) {
  const std::string name = lab::trace_name(index);
  const ScratchDir scratch;
  const fs::path copy = scratch.path() / name;
  exercises.write_trace(student, index, copy);
  trace::write_zip(copy, kit / (name + ".zip"));
  const trace::Trace blind = trace::Trace::open({copy});
  const bool has_events = !blind.sources().empty();
  write_file(kit / (name + ".html"), has_events ? timeline_html(blind, name) : counts_html(blind, name));
  if (!has_events) return;
  write_perfetto(blind, {.events = true}, scratch.path() / "perfetto");
  trace::write_gzip(scratch.path() / "perfetto", kit / (name + ".pftrace.gz"));
}

}  // namespace

void write_lab(const lab::Lab& exercises, int hints, const fs::path& folder,
               const std::function<void()>& on_trace) {
  const lab::Key& key = exercises.key();
  const std::size_t students = key.students.size(), traces = key.students.front().size();
  const auto kit_of = [&](std::size_t student) {
    return folder / "students" / lab::student_name(student, students);
  };
  for (std::size_t student = 0; student < students; ++student) {
    std::vector<lab::Hints> all(traces);
    for (std::size_t index = 0; index < traces; ++index) all[index] = exercises.hints(student, index);
    fs::create_directories(kit_of(student));
    write_file(kit_of(student) / "worksheet.html",
               worksheet_html(lab::student_name(student, students), all, hints, exercises.culprit_kinds()));
    write_file(kit_of(student) / "answers.csv", lab::blank_answers(key, student));
  }
  on_all_cores(students * traces, [&](std::size_t job) {
    throw_if_interrupted();
    write_exercise(exercises, job / traces, job % traces, kit_of(job / traces));
    on_trace();
  });
  write_file(folder / "key.json", json_document(lab::key_json(key)));
  write_file(folder / "key.html", key_html(key));
}

}  // namespace patlab::report
