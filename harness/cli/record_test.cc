// What needs no guest and no tracer. The rest is in ci/live/.
#include <gmock/gmock.h>

#include "base/json.h"
#include "testing/program.h"

namespace patlab::cli {
namespace {

using patlab::testing::run_patlab;
using ::testing::HasSubstr;

TEST(Record, RefusesWhatMakesNoSense) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"record"}, "takes one of"},
      {{"record", "--all", "--", "true"}, "takes one of"},
      {{"record", "--pid", "0"}, "no process id"},
      {{"record", "--vm", "--all"}, "--vm needs a command"},
      {{"record", "--module", "bfq", "--", "true"}, "need --vm"},
      {{"record", "--all", "--duration", "0", "--print", "perf"}, "--duration must be"},
      {{"record", "--all", "--patterns", "oom-kil", "--print", "perf"}, "did you mean 'oom-kill'"},
      {{"record", "--", "no-such-program"}, "no-such-program: no such program"}};
  for (const auto& [arguments, message] : cases) {
    const Output output = run_patlab(arguments);
    EXPECT_EQ(output.exit.code, 2) << message;
    EXPECT_THAT(output.err, HasSubstr(message));
  }
}

TEST(Record, PatternsNarrowTheEvents) {
  const std::string all = run_patlab({"record", "--all", "--print", "perf"}).out;
  const std::string narrow = run_patlab({"record", "--all", "--print", "perf", "--patterns", "oom-kill"}).out;
  EXPECT_THAT(all, HasSubstr("tcp:tcp_retransmit_skb"));
  EXPECT_THAT(narrow, HasSubstr("oom:mark_victim"));
  EXPECT_THAT(narrow, ::testing::Not(HasSubstr("tcp:")));
}

TEST(Doctor, NamesTheFixForMissingTools) {
  const std::string patlab = std::filesystem::read_symlink("/proc/self/exe").replace_filename("patlab");
  const Output output = run_process(
      {.argv = {patlab, "doctor", "--json"}, .environment = {{"PATH", "/nowhere"}}}, 120 * kSecond);
  const Json guest = parse_json(output.out, "doctor").at("abilities").at(0);
  EXPECT_EQ(guest.at("available"), false);
  EXPECT_THAT(guest.at("fix").get<std::string>(), HasSubstr("install apt binutils dpkg"));
}

}  // namespace
}  // namespace patlab::cli
