#include "guest/link.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "base/json.h"
#include "testing/errors.h"

namespace patlab::guest {
namespace {

using patlab::testing::error_of;

const std::string kGreeting = "echo {} >&3; read request <&3; ";

Link::Peer peer(const std::string& script, Nanos start_time = 60 * kSecond, Nanos patience = 60 * kSecond) {
  return {
      .launch = {{"sh", "-c", script}}, .name = "the guest", .start_time = start_time, .patience = patience};
}

TEST(Link, KeepsKernelSymbolsThatWereSentOnce) {
  Link link(peer(kGreeting + R"(printf '{"kallsyms":"k","size":3}\nabc{"result":1}\n' >&3
                                read request <&3; printf '{"kallsyms":"k","size":0}\n{"result":2}\n' >&3)"));
  for (const int expected : {1, 2}) {
    const ScratchDir folder;
    EXPECT_EQ(link.ask(Json::object(), {.folder = folder.path()}), expected);
    EXPECT_EQ(read_file(folder.path() / "symbols/kallsyms"), "abc");
  }
}

TEST(Link, ADeathShowsThePanicEvenAboveALongDump) {
  Link link(peer(kGreeting + "echo 'Kernel panic - why'; seq 100"));
  EXPECT_THAT(
      error_of([&] { link.ask(Json::object(), {}); }),
      ::testing::AllOf(::testing::StartsWith("the guest died; its last lines:\nKernel panic - why\n...\n"),
                       ::testing::EndsWith("99\n100")));
}

TEST(Link, AKillFromOutsideIsNamed) {
  Link link(peer(kGreeting + "kill -KILL $$"));
  EXPECT_EQ(error_of([&] { link.ask(Json::object(), {}); }),
            "the guest died: its process was ended by SIGKILL");
}

TEST(Link, AFileThatIsCutShortIsNotKept) {
  Link link(peer(kGreeting + R"(printf '{"file":"whole","size":1}\na{"file":"cut","size":3}\nab' >&3)"));
  const ScratchDir folder;
  EXPECT_EQ(error_of([&] { link.ask(Json::object(), {.folder = folder.path()}); }), "the guest died");
  EXPECT_EQ(read_file(folder.path() / "whole"), "a");
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "cut"));
}

TEST(Link, EveryKindOfSilenceEnds) {
  const Nanos brief = 50 * kMillisecond;
  EXPECT_EQ(error_of([&] { Link(peer("sleep 600", brief)); }), "the guest did not start within 50.0 ms");
  EXPECT_EQ(
      error_of([&] { Link(peer(kGreeting + "sleep 600", 60 * kSecond, brief)).ask(Json::object(), {}); }),
      "the guest hung: it said nothing for 50.0 ms");
  EXPECT_EQ(error_of([&] {
              Link(peer(kGreeting + "yes {} >&3")).ask(Json::object(), {.deadline = Deadline(brief)});
            }),
            "the guest hung: it is alive, but did not finish in time");
}

}  // namespace
}  // namespace patlab::guest
