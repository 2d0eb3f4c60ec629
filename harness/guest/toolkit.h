#pragma once

#include <map>
#include <string>

#include "guest/layer.h"

// What makes a guest a place to work in by hand.
namespace patlab::guest {

// What the user leaves there is brought out at the end.
inline constexpr const char* kOutFolder = "/out";

// For bash's --rcfile.
inline constexpr const char* kPromptSetUp = "/etc/patlab.bashrc";

// Where this is set, patlab runs in its own guest, and takes the running kernel instead of booting another.
inline constexpr const char* kInGuestVariable = "PATLAB_IN_GUEST";

// Adds patlab itself, `induce`, the prompt's set-up and the descriptions of terminals.
void add_toolkit(Layer& layer);

// What tells a program in such a guest about our terminal.
std::map<std::string, std::string> terminal_environment();

}  // namespace patlab::guest
