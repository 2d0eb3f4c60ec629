#include <absl/strings/str_join.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/stored.h"
#include "cli/check_runner.h"
#include "cli/validation_output.h"

namespace patlab::cli {
namespace {

std::string settings_of(const Json& shard) {
  const auto assignments = shard.value("settings", std::vector<std::string>());
  return assignments.empty() ? "none" : absl::StrJoin(assignments, ", ");
}

class Merge final : public Command {
 public:
  Options options() override {
    return join({{{"FILE", &files_, "The JSON of every shard of one check or validation", "", true}},
                 output_.options()});
  }

  int run() override {
    for (const std::string& file : files_) {
      read_stored(file, std::min(report::kCheckFormat, judge::kValidationFormat),
                  std::bind_front(&Merge::add, this));
    }
    for (int index = 1; index <= shard_count_; ++index) {
      if (!shards_.contains(index)) fail("shard {}/{} is missing", index, shard_count_);
    }
    if (command_ == "validate") {
      std::ranges::sort(validation_.runs, {}, &judge::RunScore::name);
      return output_.show(validation_, output_.read_baseline());
    }
    if (!output_.baseline_file.empty() || !output_.save_file.empty())
      fail("baselines are for validations, and this is a check");
    std::ranges::stable_sort(check_.cases, {},
                             [](const loop::CaseResult& result) { return result.judged.pattern; });
    const auto reproduce = [&](const loop::CaseResult& result) {
      return reproducers_.at(result.judged.pattern + result.judged.label());
    };
    return show_check(check_, judge::Oracles(), reproduce, output_.json, output_.junit);
  }

 private:
  void add(const Json& json) {
    const Shard shard = Shard::parse(json.at("shard"));
    if (shards_.empty()) {
      command_ = json.at("command");
      shard_count_ = shard.count;
      settings_ = settings_of(json);
    }
    if (json.at("command") != command_ || shard.count != shard_count_)
      fail("it does not belong with {}", files_.front());
    if (!shards_.insert(shard.index).second) fail("shard {} was given twice", shard.text());
    if (const std::string own = settings_of(json); own != settings_)
      fail("it has other --set values ({}) than {} ({})", own, files_.front(), settings_);
    if (command_ == "check") {
      if (shards_.size() > 1 && json.at("seed") != check_.seed)
        fail("it has another seed than {}; give every shard the same --seed", files_.front());
      report::add_check_json(check_, json, reproducers_);
      return;
    }
    const auto part = json.get<judge::Validation>();
    if (shards_.size() == 1)
      validation_ = {.detector = part.detector,
                     .patterns = part.patterns,
                     .required = part.required,
                     .settings = part.settings};
    if (part.detector != validation_.detector || part.patterns != validation_.patterns) {
      fail("it scores other detectors than {}", files_.front());
    }
    if (part.required != validation_.required) fail("it has another --require than {}", files_.front());
    validation_.runs.insert(validation_.runs.end(), part.runs.begin(), part.runs.end());
  }

  std::vector<std::string> files_;
  ValidationOutput output_;
  std::string command_;
  std::string settings_;
  int shard_count_ = 0;
  std::set<int> shards_;
  loop::CheckResult check_;
  std::map<std::string, std::string> reproducers_;
  judge::Validation validation_;
};

const Registration<Merge> kCommand("merge", "Join the shards of a check or a validation");

}  // namespace
}  // namespace patlab::cli
