#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/json_fwd.h"
#include "loop/lab/lab.h"
#include "loop/lab/marks.h"

namespace patlab::report {

inline constexpr int kMostHints = 3;

// key.json, key.html, and in students/ a kit for each. `on_trace` is called on any thread.
void write_lab(const loop::lab::Lab& exercises, int hints, const std::filesystem::path& folder,
               const std::function<void()>& on_trace);

// It gets no solution, and so cannot give one away.
std::string worksheet_html(std::string_view student, std::span<const loop::lab::Hints> traces, int hints,
                           const loop::lab::CulpritKinds& culprits);

// What stands for the timeline of counter totals: the functions that ran the most instructions.
std::string counts_html(const trace::Trace& trace, std::string_view title);

std::string key_html(const loop::lab::Key& key);

std::string grades_text(const loop::lab::Grades& grades);
Json grades_json(const loop::lab::Grades& grades);

}  // namespace patlab::report
