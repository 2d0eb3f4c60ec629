#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "cli/command.h"
#include "detect/pattern.h"

namespace patlab::cli {
namespace {

constexpr std::string_view kOpening = R"(.TH PATLAB 1 "" "patlab )" PATLAB_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
patlab \- induce, record and detect Linux performance patterns
.SH SYNOPSIS
\fBpatlab\fR \fICOMMAND\fR [\fIOPTION\fR...] [\fIARGUMENT\fR...]
.SH DESCRIPTION
patlab induces performance patterns in a throwaway virtual machine, records them with LTTng and perf, and checks
that its detectors name the right culprit. The same detectors diagnose your own traces.
.PP
A \fITRACE\fR is a run's folder, a folder with CTF traces below it, a perf.data, an ftrace file, the output of
Cachegrind or perf stat, or an archive of one of those.
Results go to standard output, and progress to standard error.
)";

constexpr std::string_view kClosing = R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
A check, a validation or a specification failed.
.TP
.B 2
Bad usage or unreadable input.
.SH ENVIRONMENT
.TP
.B PATLAB_CACHE
Where the parts of the guest are kept. The default is \(ti/.cache/patlab.
.TP
.BR NO_COLOR ", " COLUMNS
The colour and the width of what \fBrun\fR prints.
.SH SEE ALSO
.BR lttng (1),
.BR perf (1),
.BR babeltrace2 (1),
and the manual in patlab's docs folder.
)";

// The first character is one that prints nothing, so that no text can start a request.
std::string roff(std::string_view text) {
  return "\\&" +
         absl::StrReplaceAll(std::string(text),
                             {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"\n", " "}});
}

std::string bold(std::string_view text) { return "\\fB" + roff(text) + "\\fR"; }
std::string italic(std::string_view text) { return "\\fI" + roff(text) + "\\fR"; }

std::string item(const std::string& term, std::string_view meaning) {
  return fmt::format(".TP\n{}\n{}\n", term, roff(meaning));
}

std::string term_of(const Option& option) {
  const std::string choices = absl::StrJoin(option.choices, "|");
  if (!option.name.starts_with('-')) {
    const bool repeats = std::holds_alternative<std::vector<std::string>*>(option.target);
    return (choices.empty() ? italic(option.name) : bold(choices)) + (repeats ? "..." : "");
  }
  if (std::holds_alternative<bool*>(option.target)) return bold(option.name);
  return bold(option.name) + " " + (choices.empty() ? italic(option.value_name) : bold(choices));
}

std::string section_of(const CommandEntry& entry) {
  std::string usage = bold(fmt::format("patlab {}", entry.name));
  std::string items;
  for (const Option& option : entry.instance().options()) {
    if (option.required) {
      usage += " " + term_of(option);
    } else if (!option.name.starts_with('-')) {
      usage += fmt::format(" [{}]", term_of(option));
    }
    items += item(term_of(option), option.help);
  }
  return fmt::format(".SS {}\n{}\n.PP\n{}.\n{}", roff(entry.name), usage, roff(entry.summary), items);
}

class Man final : public Command {
 public:
  Options options() override { return {}; }

  int run() override {
    std::string page = fmt::format("{}.SH COMMANDS\n", kOpening);
    for (const CommandEntry& entry : commands()) page += section_of(entry);
    page += ".SH PATTERNS\n";
    for (const detect::Pattern& pattern : detect::patterns())
      page += item(bold(pattern.name), pattern.summary);
    print(page.append(kClosing));
    return kDone;
  }
};

const Registration<Man> kCommand("man", "Print the manual page, for `patlab man | man -l -`");

}  // namespace
}  // namespace patlab::cli
