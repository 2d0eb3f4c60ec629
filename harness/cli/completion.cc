#include <fmt/core.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/suggestions.h"

namespace patlab::cli {
namespace {

// Each script asks the program on the command line, so that it never goes out of date. The answer is "files"
// or "words", and then a line for each word, with its help after a tab.

constexpr std::string_view kBash = R"sh(# bash completion for patlab
_patlab() {
  local line=${COMP_LINE:0:COMP_POINT} kind word
  # bash replaces only what follows the last = or : of a word.
  local kept=${line##*[[:space:]]}
  kept=${kept%"$2"}
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\t' read -r word _; do COMPREPLY+=("${word#"$kept"}"); done
  } < <("${1/#\~/$HOME}" completion bash --line "$line" 2>/dev/null)
  if [[ $kind == files ]]; then
    compopt -o default -o filenames 2>/dev/null
    ((${#COMPREPLY[@]} == 0)) || mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
  fi
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}
complete -F _patlab patlab
)sh";

constexpr std::string_view kZsh = R"sh(#compdef patlab
_patlab() {
  local -a answer whole open
  local found=1
  answer=("${(@f)$(${~${(Q)words[1]}} completion zsh --line "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)}")
  if [[ $answer[1] == files ]]; then
    compset -P '--*='
    _files && found=0
  fi
  shift answer
  answer=("${(@)${(@)answer//:/\\:}/$'\t'/:}")
  open=(${(M)answer:#[^:]#=:*})
  whole=(${answer:|open})
  _describe patlab whole -- open -S '' && found=0
  return found
}
if [[ $funcstack[1] == _patlab ]]; then _patlab "$@"; else compdef _patlab patlab; fi
)sh";

constexpr std::string_view kFish = R"sh(# fish completion for patlab
function __patlab_complete
    set -l program (string replace -r '^~' $HOME -- (commandline -opc)[1])
    set -l answer ($program completion fish --line (commandline -cp | string collect) 2>/dev/null)
    if test "$answer[1]" = files
        __fish_complete_path (commandline -ct)
    end
    string join \n -- $answer[2..]
end
complete -c patlab -f -a '(__patlab_complete)'
)sh";

class Completion final : public Command {
 public:
  Options options() override {
    return {{"SHELL", &shell_, "Whose script to print", "", true, {"bash", "zsh", "fish"}},
            {"--line", &line_, "For the script: print what can finish this command line", "TEXT"}};
  }

  int run() override {
    if (line_.empty()) {
      print(shell_ == "bash" ? kBash : shell_ == "zsh" ? kZsh : kFish);
      return kDone;
    }
    const Suggestions found = suggest(line_);
    std::string answer = found.files ? "files\n" : "words\n";
    for (const auto& [text, help] : found.words)
      answer +=
          help.empty() ? printable(text) + '\n' : fmt::format("{}\t{}\n", printable(text), printable(help));
    print(answer);
    return kDone;
  }

 private:
  std::string shell_;
  std::string line_;
};

const Registration<Completion> kCommand("completion", "Print the completion script for bash, zsh or fish");

}  // namespace
}  // namespace patlab::cli
