#include "cli/suggestions.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "cli/command.h"
#include "detect/pattern.h"
#include "judge/oracle.h"

namespace patlab::cli {
namespace {

using Words = std::vector<Suggestions::Word>;

// The last is the unfinished one, which may be empty.
std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words(1);
  char quote = 0;
  bool escaped = false;
  for (const char letter : line) {
    const bool literal = escaped;
    escaped = !literal && letter == '\\' && quote != '\'';
    if (!literal && quote == 0 && (letter == ' ' || letter == '\t' || letter == '\n')) {
      if (!words.back().empty()) words.emplace_back();
    } else if (!literal && (letter == quote || (quote == 0 && (letter == '\'' || letter == '"')))) {
      quote = quote == 0 ? letter : '\0';
    } else if (!escaped) {
      words.back() += letter;
    }
  }
  return words;
}

template <class... Types>
bool targets(const Option& option) {
  return (std::holds_alternative<Types*>(option.target) || ...);
}

Words pattern_words() {
  Words words;
  words.reserve(detect::patterns().size());
  for (const detect::Pattern& pattern : detect::patterns())
    words.push_back({std::string(pattern.name), std::string(pattern.summary)});
  return words;
}

bool mentions_patterns(const Option& option) {
  return option.name.starts_with("--pattern") ||
         (option.name + option.value_name).find("PATTERN") != std::string::npos;
}

// A command whose arguments begin with an optional verb says so in its summary: "`lab grade` marks ...".
std::string verb_of(const CommandEntry& command) {
  const std::string_view summary = command.summary;
  const std::string opening = fmt::format("`{} ", command.name);
  const std::size_t at = summary.find(opening);
  if (at == std::string_view::npos) return {};
  const std::string_view rest = summary.substr(at + opening.size());
  return std::string(rest.substr(0, rest.find_first_of("` ")));
}

// One command's line so far.
class Line {
 public:
  Line(const CommandEntry& command, const std::vector<std::string>& words)
      : command_(command.name), verb_(verb_of(command)), options_(command.instance().options()) {
    for (std::size_t i = 2; i + 1 < words.size(); ++i) {
      if (std::exchange(awaited_, nullptr) != nullptr) continue;
      if (words[i] == "--") {
        after_options_ = true;
      } else if (after_options_ || !words[i].starts_with('-')) {
        arguments_.push_back(words[i]);
      } else if (const Option* option = named(words[i]); option != nullptr && !targets<bool>(*option)) {
        awaited_ = option;
      }
    }
  }

  Suggestions finish(const std::string& word) const {
    if (awaited_ != nullptr) return values(*awaited_, "", word);
    const Option* argument = next_argument();
    if (after_options_ || (argument != nullptr && !word.starts_with('-')))
      return argument != nullptr ? arguments(*argument, word) : Suggestions();
    if (const auto equals = word.find('='); equals != std::string::npos) {
      const Option* option = named(word.substr(0, equals));
      return option != nullptr ? values(*option, word.substr(0, equals + 1), word) : Suggestions();
    }
    Words flags{{"--help", "Show the options"}};
    for (const Option& option : options_) {
      if (option.name.starts_with('-')) flags.push_back({option.name, option.help});
    }
    return {flags};
  }

 private:
  const Option* named(const std::string& name) const {
    const auto found = std::ranges::find(options_, name, &Option::name);
    return found == options_.end() ? nullptr : &*found;
  }

  const Option* next_argument() const {
    std::size_t given = arguments_.size();
    for (const Option& option : options_) {
      if (option.name.starts_with('-')) continue;
      if (given-- == 0 || targets<std::vector<std::string>, std::vector<std::int64_t>>(option))
        return &option;
    }
    return nullptr;
  }

  Suggestions arguments(const Option& argument, const std::string& word) const {
    if (!arguments_.empty() && arguments_.front() == verb_) return {.files = true};
    Suggestions found = values(argument, "", word);
    if (found.files && argument.help.find("pattern") != std::string::npos) found.words = pattern_words();
    if (arguments_.empty() && !verb_.empty()) found.words.push_back({verb_});
    return found;
  }

  // Of the patterns on the line, or else of all.
  std::vector<judge::Oracle> oracles() const {
    std::vector<judge::Oracle> all = judge::Oracles().all();
    const auto unnamed = [&](const judge::Oracle& oracle) {
      return std::ranges::count(arguments_, oracle.pattern) == 0;
    };
    if (!std::ranges::all_of(all, unnamed)) std::erase_if(all, unnamed);
    return all;
  }

  Words from_oracles(const std::string& option) const {
    Words words;
    const char* ending = option == "--set" ? "=" : "";
    for (const judge::Oracle& oracle : oracles()) {
      for (const judge::Case& each : oracle.cases) {
        if (option == "--form" && !each.form.empty()) words.push_back({each.form, each.about});
      }
      for (const judge::Parameter& parameter : oracle.parameters) {
        if (option == "--parameter" || (option == "--set" && command_ == "run"))
          words.push_back({parameter.name + ending, parameter.help});
      }
      for (const detect::Pattern& pattern : detect::patterns()) {
        if (option != "--set" || pattern.name != oracle.pattern) continue;
        for (const detect::Threshold& threshold : pattern.thresholds)
          words.push_back({fmt::format("{}.{}=", pattern.name, threshold.name), std::string(threshold.help)});
      }
    }
    return words;
  }

  // `before` is the part of the word that is not the value.
  Suggestions values(const Option& option, std::string before, const std::string& word) const {
    Words words;
    for (const std::string& choice : option.choices) words.push_back({choice});
    if (words.empty() && mentions_patterns(option)) words = pattern_words();
    // A --set that stands beside --settings changes thresholds.
    if (option.name == "--form" || option.name == "--parameter" ||
        (option.name == "--set" && named("--settings") != nullptr))
      words = from_oracles(option.name);
    if (option.value_name.find(',') != std::string::npos && word.find(',') != std::string::npos)
      before = word.substr(0, word.rfind(',') + 1);
    for (Suggestions::Word& each : words) each.text.insert(0, before);
    const bool takes_text = targets<std::string, std::vector<std::string>>(option);
    return {words, words.empty() && takes_text && option.name != "--form"};
  }

  std::string_view command_;
  std::string verb_;
  Options options_;
  std::vector<std::string> arguments_;
  const Option* awaited_ = nullptr;
  bool after_options_ = false;
};

}  // namespace

Suggestions suggest(std::string_view line) {
  const std::vector<std::string> words = split_words(line);
  Suggestions found;
  if (words.size() == 2 && words[1].starts_with('-'))
    found.words = {{"--help", "List the commands"}, {"--version", "Show the version"}};
  for (const CommandEntry& entry : commands()) {
    if (words.size() == 2) found.words.push_back({entry.name, entry.summary});
    if (words.size() > 2 && words[1] == entry.name) found = Line(entry, words).finish(words.back());
  }
  std::set<std::string> seen;
  std::erase_if(found.words, [&](const Suggestions::Word& word) {
    return !word.text.starts_with(words.back()) || !seen.insert(word.text).second;
  });
  return found;
}

}  // namespace patlab::cli
