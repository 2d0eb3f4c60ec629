#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "trace/select_all.h"

namespace patlab::testing {

using trace::select_all;
std::string text_of(const trace::Field& field, const trace::Value& value);

// A line for each event, loss and warning: "10 cpu=0 name a=1 b=text c=[1,2]", "10..20 cpu=0 lost 4".
// Throws std::logic_error if the reader breaks a promise of trace.h.
std::vector<std::string> read_lines(const trace::Trace& trace, const trace::Selection& selection);
std::vector<std::string> read_lines(const std::filesystem::path& path);

// Reads with all fields and with none. False if it is refused with an Error; anything worse gets through.
bool survives_reading(const std::filesystem::path& path);

}  // namespace patlab::testing
