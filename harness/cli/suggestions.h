#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace patlab::cli {

struct Suggestions {
  struct Word {
    std::string text;  // The whole word. One that ends in '=' wants more.
    std::string help;
  };
  std::vector<Word> words;
  bool files = false;  // The shell is to offer file names as well.
};

// What can finish the last word of a command line, by the commands' own definitions.
Suggestions suggest(std::string_view line);

}  // namespace patlab::cli
