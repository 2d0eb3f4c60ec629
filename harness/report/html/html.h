#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "trace/trace.h"

// Whole pages, each one self-contained file that works offline. write_file() stores them.
namespace patlab::report {

// What the trace holds, and nothing about it: no detector runs, no path is named, and every trace of events
// gets the same charts.
std::string timeline_html(const trace::Trace& trace, std::string_view title);

// Each folder has a truth.json and a trace/. The control may be left out.
std::string run_html(const std::filesystem::path& run, const std::filesystem::path& control = {});

// The same for a pattern's induced and control runs in the shipped corpus. An empty form is the first.
std::string pattern_html(const std::string& pattern, const std::string& form = {});

}  // namespace patlab::report
