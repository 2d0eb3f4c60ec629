#include "record/requirements.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <map>
#include <set>

#include "base/error.h"
#include "base/files.h"

namespace patlab::record {
namespace {

using Names = std::map<std::string, std::string>;

// Only where they differ from Debian's.
Names names_on(std::string_view release) {
  std::set<std::string> family;
  for (const auto line : absl::StrSplit(std::string(release), '\n')) {
    const std::vector<std::string> words = absl::StrSplit(line, absl::ByAnyChar("=\"' "));
    if (words[0] == "ID" || words[0] == "ID_LIKE") family.insert(words.begin(), words.end());
  }
  if (family.contains("ubuntu")) return {{"linux-perf", "linux-tools-generic"}};
  if (family.contains("debian")) return {};
  return {{"libc-bin", "glibc"}, {"linux-perf", "perf"}, {"lttng-modules-dkms", "lttng-modules"}};
}

}  // namespace

std::string os_release() {
  constexpr const char* kFile = "/etc/os-release";
  return std::filesystem::exists(kFile) ? read_file(kFile) : "";
}

std::string install_advice(const std::vector<std::string>& wanted, std::string_view release) {
  const Names local = names_on(release);
  std::set<std::string> names;
  for (const std::string& name : wanted) names.insert(local.contains(name) ? local.at(name) : name);
  return "install " + absl::StrJoin(names, " ");
}

std::filesystem::path own_program(std::string_view name) {
  std::filesystem::path program = resource_dir() / name;
  if (!exists(program))
    fail("{}: missing, so this patlab cannot record; {}", program.string(), kRebuildAdvice);
  return program;
}

}  // namespace patlab::record
