#include <algorithm>

#include "base/error.h"
#include "cli/corpus_options.h"
#include "cli/result_options.h"
#include "cli/threshold_options.h"
#include "cli/validation_output.h"
#include "judge/spec_contestant.h"

namespace patlab::cli {
namespace {

class Validate final : public Command {
 public:
  Options options() override {
    return join(
        {{{"CORPUS", &corpus_.folder, "Default: the one that comes with patlab"},
          {"--detector", &command_, "Score this shell command, which gets a trace's path and prints findings",
           "CMD"},
          {"--spec", &spec_,
           "Score this specification, a file or a shipped one; --set replaces its constants", "FILE"},
          {"--patterns", &patterns_, "Score only these patterns", "A,B"},
          {"--require",
           &required_,
           "What has to be right. Default: all",
           "A,B",
           false,
           {"firing", "place", "culprit", "all"}},
          {"--timeout", &timeout_s_, "How long --detector may take for one run. Default: 60", "SECONDS"},
          corpus_.part_option(),
          shard_option(shard_)},
         output_.options(),
         thresholds_.options()});
  }

  int run() override {
    const judge::Contestant scored = contestant();
    const auto baseline = output_.read_baseline();
    report::Progress progress;
    judge::ValidationOptions options = corpus_.validation_options(progress);
    options.shard = Shard::parse(shard_);
    options.required = {requires_aspect("firing"), requires_aspect("place"), requires_aspect("culprit")};
    judge::Validation validation =
        judge::validate(corpus_.open(), judge::Oracles(), {scored}, options).front();
    validation.settings =
        spec_.empty() ? detect::assignments_of(thresholds_.settings()) : thresholds_.assignments;
    std::ranges::sort(validation.settings);
    return output_.show(validation, baseline);
  }

 private:
  judge::Contestant contestant() const {
    if (!spec_.empty()) {
      if (!command_.empty() || !patterns_.empty() || !thresholds_.file.empty())
        fail("--spec goes without --detector, --patterns and --settings: it declares its own pattern");
      return judge::specification(spec_, thresholds_.assignments);
    }
    if (command_.empty()) return judge::own_detectors(thresholds_.settings(), patterns_);
    if (!thresholds_.file.empty() || !thresholds_.assignments.empty()) {
      fail("--set and --settings are for patlab's own detectors, not for --detector");
    }
    if (!(timeout_s_ > 0 && timeout_s_ <= 86'400)) fail("--timeout must be from 0 to 86400 seconds");
    return judge::external_detector(command_, from_ms(1000 * timeout_s_), patterns_);
  }

  bool requires_aspect(const char* aspect) const {
    return required_.empty() ||
           std::ranges::count(required_, aspect) + std::ranges::count(required_, "all") > 0;
  }

  CorpusOptions corpus_;
  std::string command_;
  std::string spec_;
  std::vector<std::string> patterns_;
  std::vector<std::string> required_;
  double timeout_s_ = 60;
  std::string shard_ = "1/1";
  ValidationOutput output_;
  ThresholdOptions thresholds_;
};

const Registration<Validate> kCommand("validate", "Score detectors on labelled traces, with no VM");

}  // namespace
}  // namespace patlab::cli
