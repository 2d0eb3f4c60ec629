#include "base/error.h"
#include "base/json.h"
#include "cli/command.h"
#include "judge/examiner.h"
#include "report/explanation.h"

namespace patlab::cli {
namespace {

class Explain final : public Command {
 public:
  Options options() override {
    return {{"PATTERN", &pattern_, "One of `patlab list`", "", true}, json_option(json_)};
  }

  int run() override {
    if (judge::find_examiner(pattern_) != nullptr)
      fail("{0} is an analysis, not a pattern: see `patlab {0} --help`", pattern_);
    const detect::Pattern& pattern = detect::find_pattern(pattern_);
    const judge::Oracle oracle = judge::read_oracle(judge::shipped_oracles() / (pattern_ + ".toml"));
    print(json_ ? json_document(report::explanation_json(pattern, oracle))
                : report::explanation_text(pattern, oracle));
    return kDone;
  }

 private:
  std::string pattern_;
  bool json_ = false;
};

const Registration<Explain> kCommand("explain", "Tell one pattern's story, parameters and thresholds");

}  // namespace
}  // namespace patlab::cli
