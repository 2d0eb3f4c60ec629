#include "logic/spec.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "logic/declarations.h"
#include "logic/lola/streams.h"
#include "logic/ltl/formula.h"
#include "trace/words.h"

namespace patlab::logic {
namespace {

namespace fs = std::filesystem;

fs::path find_spec(const std::string& name) {
  std::error_code ignored;
  if (fs::exists(name, ignored) && !fs::is_directory(name, ignored)) return name;
  std::vector<std::string> known;
  for (const ShippedSpec& shipped : shipped_specs()) {
    if (shipped.name == name) return shipped.file;
    known.push_back(shipped.name);
  }
  if (fs::path(name).has_extension() || fs::exists(name, ignored)) return name;
  fail("{}: no such file, and an {}", name, unknown_name("shipped specification", name, known));
}

}  // namespace

void Spec::reject(Place place, std::string_view message) const {
  fail("{}:{}:{}: {}", file, place.line, place.column, message);
}

Spec parse_spec(std::string_view text, Logic logic, std::string file,
                const std::vector<std::string>& settings) {
  Spec spec{.file = std::move(file)};
  if (text.size() > kLargestSpec)
    fail("{}: a specification may have {} bytes at most", spec.file, kLargestSpec);
  text = trace::without_bom(text);
  read_declarations(text, spec);
  spec.program = logic == Logic::kLtl ? ltl::parse(text, settings, spec) : lola::parse(text, settings, spec);
  return spec;
}

Spec read_spec(const std::string& name, const std::vector<std::string>& settings) {
  const fs::path file = find_spec(name);
  const std::string extension = absl::AsciiStrToLower(file.extension().string());
  const bool streams = extension == ".lola" || extension == ".rtlola";
  return parse_spec(read_file(file, kLargestSpec), streams ? Logic::kLola : Logic::kLtl, name, settings);
}

std::vector<ShippedSpec> shipped_specs() {
  const fs::path folder = resource_dir() / "specs";
  std::vector<ShippedSpec> all;
  for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
    const std::string_view below = std::string_view(file.native()).substr(folder.native().size() + 1);
    if (below.ends_with(".ltl") || below.ends_with(".lola"))
      all.push_back({std::string(below.substr(0, below.rfind('.'))), file});
  }
  std::ranges::sort(all, {}, &ShippedSpec::name);
  return all;
}

}  // namespace patlab::logic
