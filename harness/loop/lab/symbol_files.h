#pragma once

#include <filesystem>
#include <vector>

#include "loop/lab/disguise.h"

namespace patlab::loop::lab {

// A recording's symbols/ folder: a kallsyms, and for each program or library a file with names and no code.
void write_symbols(const std::vector<Disguise::Image>& images, const std::filesystem::path& folder);

}  // namespace patlab::loop::lab
