#pragma once

#include <filesystem>

#include "loop/lab/disguise.h"

namespace patlab::loop::lab {

// Writes a recording anew from its decoded events and counts, in disguise. No byte of its files is copied.
void write_blind_copy(const trace::Trace& trace, Disguise& disguise, const std::filesystem::path& folder);

}  // namespace patlab::loop::lab
