#pragma once

#include <filesystem>

namespace patlab {

// From now on, new scratch folders are removed even if this process is killed. It costs a child process, so
// it is for work that takes long. Calling it again does nothing.
void start_janitor();

// For ScratchDir. Does nothing before start_janitor().
void tell_janitor(const std::filesystem::path& scratch);

}  // namespace patlab
