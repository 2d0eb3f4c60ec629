#include <absl/strings/str_split.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cli/command.h"

namespace patlab::cli {
namespace {

void declare(CLI::App& app, const Option& option) {
  const auto add = [&]<class T>(T* target) {
    if constexpr (std::is_same_v<T, bool>) {
      app.add_flag(option.name, *target, option.help);
    } else {
      CLI::Option* added = app.add_option(option.name, *target, option.help);
      added->required(option.required)->type_name(option.value_name);
      // One value for each use, so that a repeatable option does not swallow the arguments after it.
      if (option.name.starts_with('-')) added->allow_extra_args(false);
      if (option.value_name.find(',') != std::string::npos) added->delimiter(',');
      if (option.choices.empty()) return;
      const auto known = [choices = option.choices](const std::string& word) {
        return std::ranges::count(choices, word) > 0 ? "" : unknown_name("value", word, choices);
      };
      added->check(known, CLI::detail::join(option.choices, "|"));
    }
  };
  std::visit(add, option.target);
}

// The parser's own message for a misspelt word suggests nothing, or blames a missing argument.
void reject_unknown_words(const CLI::App& app) {
  const CLI::App& scope = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
  for (const std::string& word : app.remaining(true)) {
    if (word == "--") continue;
    std::vector<std::string> known;
    if (word.starts_with('-')) {
      for (const CLI::Option* option : scope.get_options()) {
        for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
      }
      fail("{}", unknown_name("option", word.substr(0, word.find('=')), known));
    }
    if (&scope != &app) fail("unexpected argument '{}'; see patlab {} --help", word, scope.get_name());
    for (const CommandEntry& entry : commands()) known.emplace_back(entry.name);
    fail("{}", unknown_name("command", word, known));
  }
}

int run(int argc, char** argv) {
  CLI::App app("Induce, record and detect Linux performance patterns.", "patlab");
  app.set_version_flag("--version", "patlab " PATLAB_VERSION);
  app.require_subcommand(0, 1);
  std::ranges::sort(commands(), {}, [](const CommandEntry& entry) { return std::string_view(entry.name); });
  const auto named =
      std::ranges::find(commands(), std::string_view(argc > 1 ? argv[1] : ""), &CommandEntry::name);
  if (named != commands().end()) {
    CLI::App* command = app.add_subcommand(named->name, named->summary);
    for (const Option& option : named->instance().options()) declare(*command, option);
  } else {
    for (const CommandEntry& entry : commands()) app.add_subcommand(entry.name, entry.summary);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError&) {
    reject_unknown_words(app);
    throw;
  }
  if (named != commands().end()) return named->instance().run();
  fmt::print(stderr, "{}", app.help());
  return kBadInput;
}

void print_error(const std::string& message) {
  const char* prefix = "patlab: ";
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(message, '\n'))) {
    fmt::print(stderr, "{}{}\n", std::exchange(prefix, "  "), printable(line));
  }
}

}  // namespace
}  // namespace patlab::cli

int main(int argc, char** argv) {
  try {
    return patlab::cli::run(argc, argv);
  } catch (const patlab::Interrupted&) {
    patlab::die_of_interrupt();
  } catch (const std::exception& error) {
    patlab::cli::print_error(error.what());
    return patlab::cli::kBadInput;
  }
}
