#include "guest/cache.h"

#include <gmock/gmock.h>

#include <future>

#include "base/error.h"
#include "guest/debian.h"

namespace patlab::guest {
namespace {

namespace fs = std::filesystem;

TEST(Cache, MakesAStepOnceForEachInput) {
  const ScratchDir root;
  std::vector<std::string> told;
  Cache cache(root.path(), [&](std::string_view step) { told.emplace_back(step); });
  const auto get = [&](const std::string& inputs) {
    return read_file(cache.get({"step", inputs, inputs}, [&](const fs::path& folder) {
      write_file(folder / "f", inputs);
    }) / "f");
  };
  for (const char* inputs : {"a", "b", "a"}) EXPECT_EQ(get(inputs), inputs);
  EXPECT_THAT(told, ::testing::ElementsAre("a", "b"));
}

TEST(Cache, AFailedStepLeavesNoResult) {
  const ScratchDir root;
  Cache cache(root.path(), {});
  const auto half = [](const fs::path& folder) {
    write_file(folder / "half", "");
    fail("interrupted");
  };
  EXPECT_THROW(cache.get({"step"}, half), Error);
  EXPECT_FALSE(fs::exists(root.path() / "step.partial"));
  EXPECT_TRUE(fs::is_empty(cache.get({"step"}, [](const fs::path&) {})));
}

TEST(Cache, ADamagedStepIsNamedAndMadeAgain) {
  const ScratchDir root;
  std::string told;
  Cache cache(root.path(), [&](std::string_view step) { told += step; });
  const auto news_of_get = [&] {
    told.clear();
    const fs::path made = cache.get({"step", "", "making"}, [](const fs::path& folder) {
      fs::create_directory(folder / "a b");
      write_file(folder / "a b/f", "whole");
      fs::create_symlink("nowhere", folder / "link");
    });
    EXPECT_EQ(read_file(made / "a b/f"), "whole");
    return told;
  };
  const fs::path folder = cache.folder_of({"step"});
  const fs::path inventory = root.path() / "inventories" / folder.filename();
  const auto repair_of = [&](const std::string& damage) {
    return folder.string() + " is damaged (" + damage + "), so it is made againmaking";
  };
  EXPECT_EQ(news_of_get(), "making");
  fs::resize_file(folder / "a b/f", 2);
  EXPECT_EQ(news_of_get(), repair_of("a b/f has 2 bytes, not 5"));
  fs::remove(folder / "link");
  EXPECT_EQ(news_of_get(), repair_of("link is missing"));
  fs::resize_file(inventory, 0);
  EXPECT_EQ(news_of_get(), repair_of("its inventory is cut short"));

  write_file(folder / "added", "");
  fs::remove(inventory);
  EXPECT_EQ(news_of_get(), "");
  fs::remove(folder / "a b/f");
  EXPECT_EQ(news_of_get(), repair_of("a b/f is missing"));
}

TEST(Cache, ASecondUserSaysThatItWaitsAndSharesTheMaking) {
  const ScratchDir root;
  std::promise<std::string> news;
  const Cache::Step step{"step", "", "making it"};
  std::future<fs::path> second;
  const fs::path made = Cache(root.path(), {}).get(step, [&](const fs::path&) {
    second = std::async(std::launch::async, [&] {
      return Cache(root.path(), [&](std::string_view text) { news.set_value(std::string(text)); })
          .get(step, [](const fs::path&) { ADD_FAILURE() << "made twice"; });
    });
    EXPECT_EQ(news.get_future().get(), "waiting for another patlab, which is making it");
  });
  EXPECT_EQ(second.get(), made);
}

TEST(Workspace, RemovesAbandonedOnesAndNoOthers) {
  const ScratchDir root;
  Cache cache(root.path(), {});
  const Workspace live(cache);
  const fs::path abandoned = live.path().parent_path() / "abandoned";
  fs::create_directory(abandoned);
  const Workspace next(cache);
  EXPECT_TRUE(fs::exists(live.path()));
  EXPECT_FALSE(fs::exists(abandoned));
}

TEST(Sources, UseTheMachinesDebianMirrorAndNoOtherSource) {
  const std::string list = sources_list(
      "Vendor https://vendor.example/\nDebian Backports http://b.example/\nDebian "
      "http://mirror.example/debian/\n");
  EXPECT_THAT(list, ::testing::HasSubstr("] http://mirror.example/debian/ bookworm-backports main\n"));
  EXPECT_THAT(list, ::testing::HasSubstr("/debian-security bookworm-security main\n"));
  EXPECT_THAT(list, ::testing::Not(::testing::HasSubstr("vendor")));
}

}  // namespace
}  // namespace patlab::guest
