#include "record/division.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "record/function_probes.h"
#include "record/plain_commands.h"

namespace patlab::record {
namespace {

using Kind = model::Probe::Kind;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

Plan example() {
  return Plan({{.name = "sched:sched_switch", .lttng = "sched_switch"},
               {.name = "block:block_rq_issue", .lttng = "block_rq_issue", .stacks = true},
               {.name = "kmem:mm_page_alloc", .filter = "order > 3"},
               {.name = "new:event"},
               {.kind = Kind::kSyscall, .name = "futex"},
               {.kind = Kind::kUser, .name = "patlab:lock"},
               {.kind = Kind::kSamples}});
}

Abilities everything() {
  return {.lttng_tracepoints = {"sched_switch", "block_rq_issue", "timer_itimer_state"},
          .lttng_user = true,
          .perf = true,
          .kernel_has = [](const std::string& name) { return name != "new:event"; }};
}

std::vector<std::string> perf_names(const Division& division) {
  std::vector<std::string> names(division.perf_tracepoints.size());
  std::ranges::transform(division.perf_tracepoints, names.begin(), &Plan::Tracepoint::name);
  return names;
}

TEST(Division, PerfTakesStacksBesideLttngOrWithItsOwnEvents) {
  const Plan plan({{.name = "sched:sched_switch", .lttng = "sched_switch"},
                   {.kind = Kind::kSamples, .name = "sched:sched_switch", .filter = "prev_pid != 0"},
                   {.kind = Kind::kSyscall, .name = "read"},
                   {.kind = Kind::kSamples, .name = "raw_syscalls:sys_enter"}});
  const auto unwound = [](const char* name, const char* filter, const char* lttng = "") {
    return Plan::Tracepoint{.name = name, .lttng = lttng, .filter = filter, .unwound = true};
  };
  Abilities abilities = everything();
  const Division both = divide(plan, abilities);
  EXPECT_THAT(both.lttng_tracepoints, Contains("sched_switch"));
  EXPECT_THAT(both.perf_tracepoints, ElementsAre(unwound("sched:sched_switch", "prev_pid != 0"),
                                                 unwound("syscalls:sys_enter_read", ""), ::testing::_));
  abilities.lttng_tracepoints.clear();
  EXPECT_THAT(
      divide(plan, abilities).perf_tracepoints,
      ElementsAre(unwound("sched:sched_switch", "", "sched_switch"), unwound("syscalls:sys_enter_read", ""),
                  Plan::Tracepoint{"syscalls:sys_exit_read"}, ::testing::_));
}

TEST(Division, ACallIsTracedUnderTheKernelsNameForIt) {
  const std::vector<std::pair<const char*, std::string>> names{
      {"fstat", "newfstat"},      {"lstat", "newlstat"}, {"stat", "newstat"},     {"uname", "newuname"},
      {"sendfile", "sendfile64"}, {"umount2", "umount"}, {"newfstat", "newfstat"}};
  for (const auto& [call, traced] : names) {
    const Plan plan(
        {{.kind = Kind::kSyscall, .name = call}, {.kind = Kind::kSamples, .name = "raw_syscalls:sys_enter"}});
    Abilities abilities = everything();
    EXPECT_THAT(divide(plan, abilities).lttng_syscalls, ElementsAre(traced));
    abilities.lttng_tracepoints.clear();
    EXPECT_THAT(perf_names(divide(plan, abilities)),
                ElementsAre("syscalls:sys_enter_" + traced, "syscalls:sys_exit_" + traced, ::testing::_));
  }
}

TEST(FunctionProbes, OnlyThePlannedBuildIsProbed) {
  const ScratchDir scratch;
  const std::string binary = scratch.path() / "program";
  write_file(binary, "ELF 12345678 code");
  EXPECT_TRUE(is_planned_build({"f", binary, "3132333435363738"}));
  EXPECT_FALSE(is_planned_build({"f", binary, "3132333435363739"}));
  EXPECT_FALSE(is_planned_build({"f", binary, ""}));
}

TEST(Plan, MergesProbesSoThatEachGetsWhatItNeeds) {
  const Plan plan({{.name = "a:a", .filter = "x"},
                   {.name = "a:a", .filter = "y", .stacks = true},
                   {.name = "a:a", .filter = "x"},
                   {.name = "b:b", .lttng = "b", .filter = "x"},
                   {.name = "b:b"},
                   {.kind = Kind::kSyscall, .name = "read"},
                   {.kind = Kind::kSyscall, .name = "*"}});
  EXPECT_THAT(plan.tracepoints,
              ElementsAre(Plan::Tracepoint{"a:a", "", "(x) || (y)", true}, Plan::Tracepoint{"b:b"}));
  EXPECT_THAT(plan.syscalls, ElementsAre("*"));
}

TEST(Division, GivesEachEventToOneTracerAndTheMarkerToBoth) {
  const Division division = divide(example(), everything());
  EXPECT_THAT(division.lttng_tracepoints, ElementsAre("sched_switch", "timer_itimer_state"));
  EXPECT_THAT(division.lttng_syscalls, ElementsAre("futex"));
  EXPECT_THAT(division.lttng_user_events,
              ElementsAre("patlab:lock", "lttng_ust_statedump:bin_info", "lttng_ust_statedump:build_id",
                          "lttng_ust_lib:load", "lttng_ust_lib:build_id"));
  EXPECT_THAT(perf_names(division),
              ElementsAre("block:block_rq_issue", "kmem:mm_page_alloc", "timer:itimer_state"));
  EXPECT_THAT(division.left_out, ElementsAre("new:event"));
}

TEST(Division, WithoutLttngPerfTakesTheKernel) {
  Abilities abilities = everything();
  abilities.lttng_tracepoints.clear();
  abilities.lttng_user = false;
  const Division division = divide(example(), abilities);
  EXPECT_FALSE(division.uses_lttng());
  EXPECT_THAT(perf_names(division),
              ElementsAre("block:block_rq_issue", "kmem:mm_page_alloc", "sched:sched_switch",
                          "syscalls:sys_enter_futex", "syscalls:sys_exit_futex", "timer:itimer_state"));
  EXPECT_THAT(division.left_out, ElementsAre("new:event", "patlab:lock"));
}

TEST(Division, WithoutPerfLttngTakesWhatItCanWithoutStacks) {
  Abilities abilities = everything();
  abilities.perf = false;
  const Division division = divide(example(), abilities);
  EXPECT_FALSE(division.uses_perf());
  EXPECT_THAT(division.lttng_tracepoints, Contains("block_rq_issue"));
  EXPECT_THAT(division.left_out, ElementsAre("kmem:mm_page_alloc", "new:event", "cpu-clock"));
}

TEST(PlainCommands, QuoteTheUsersWordsAndNameOnlyTheirOwnSession) {
  const Errand errand{.argv = {"echo", "a b; c"}, .plan = example()};
  const std::string script = plain_commands(errand, true, "my run");
  EXPECT_THAT(script, HasSubstr("-- echo 'a b; c'"));
  EXPECT_THAT(script, HasSubstr("'--output=my run/perf.data'"));
  EXPECT_THAT(script, HasSubstr("lttng destroy $session"));
  EXPECT_THAT(plain_commands(errand, false, "my run"), Not(HasSubstr("lttng")));
}

}  // namespace
}  // namespace patlab::record
