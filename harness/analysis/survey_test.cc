#include "analysis/survey.h"

#include <gmock/gmock.h>

#include <random>

#include "testing/schedule.h"

namespace patlab::analysis {
namespace {

using ::testing::ElementsAre;

TEST(Reduced, KeepsEachSpikeAtItsTimeAndTheSum) {
  std::mt19937 random(1);
  Curves curves;
  double sum = 0;
  for (Nanos i = 0; i < 300'000; ++i) {
    const double value = i == 123'457 ? 5000 : i == 200'001 ? -7 : static_cast<double>(random() % 10);
    curves.add(nullptr, {i * 1000, i * 1000}, value);
    sum += value;
  }
  EXPECT_LE(curves.whole().cells().size(), Tracks<Values>::kMostInTrack);
  Reduced<Values> few = curves.whole();
  few.reduce_to(20);
  ASSERT_LE(few.cells().size(), 20);
  EXPECT_GE(few.cells().size(), 10);
  Values all = few.cells().front();
  for (const Values& cell : few.cells() | std::views::drop(1)) all.absorb(cell);
  EXPECT_EQ(all.high.value, 5000);
  EXPECT_EQ(all.high.time, 123'457'000);
  EXPECT_EQ(all.low.value, -7);
  EXPECT_EQ(all.low.time, 200'001'000);
  EXPECT_EQ(all.sum, sum);
}

TEST(Reduced, ALongStretchStaysExactAmongShortOnes) {
  Reduced<Shares<2>> lane;
  const Span stall{kMillisecond, 2 * kMillisecond};
  for (Nanos time = 0; time < stall.begin; time += 1000)
    lane.add(Shares<2>::of({time, time + 1000}, time / 1000 % 2));
  lane.add(Shares<2>::of(stall, 1));
  lane.add(Shares<2>::of({stall.end, stall.end + 1000}, 0));
  lane.reduce_to(10);
  // The grain is 128 µs: eight cells, the stall, and what follows it.
  ASSERT_EQ(lane.cells().size(), 10);
  EXPECT_THAT(lane.cells()[0].times, ElementsAre(64'000, 64'000));
  EXPECT_EQ(lane.cells()[8].span, stall);
  EXPECT_THAT(lane.cells()[8].times, ElementsAre(0, kMillisecond));
}

TEST(Tracks, StayBoundedAndKeepTheHeavy) {
  Tracks<Values> tracks;
  const model::Thread heavy{.serial = 1};
  for (Nanos i = 0; i < 400'000; ++i) {
    const Values cell = Values::of({i * 1000, i * 1000}, 1);
    tracks.add(i % 10 == 0 ? heavy : model::Thread{.serial = static_cast<std::uint64_t>(2 + i / 50)}, cell,
               1);
  }
  tracks.finish();
  std::size_t cells = 0;
  for (const auto& track : tracks.all()) cells += track.history.cells().size();
  EXPECT_LE(cells, Tracks<Values>::kMostCells);
  EXPECT_LE(tracks.all().size(), Tracks<Values>::kMostTracks);
  ASSERT_NE(tracks.of(heavy), nullptr);
  EXPECT_EQ(tracks.of(heavy)->weight, 40'000);
}

TEST(Survey, HasEachThreadsStatesAndItsWakeUps) {
  testing::Schedule schedule;
  schedule.run(0, 0, 7).run(2, 0, 8, testing::Schedule::kAsleep).wake(5, 0, 7, 0).run(9, 0, 7).run(10, 0, 8);
  const trace::Trace trace = trace::text_trace(schedule.text());
  model::Model model(trace);
  const Survey survey(model);
  model.run();

  const auto& tracks = survey.states.all();
  const auto track = std::ranges::find(tracks, 7, [](const auto& each) { return each.thread.tid; });
  ASSERT_NE(track, tracks.end());
  Shares<3> all;
  for (const auto& cell : track->history.cells()) all.absorb(cell);
  EXPECT_THAT(all.times, ElementsAre(from_ms(3), from_ms(4), from_ms(3)));
  const auto& wakeups = survey.curves.at("wakeup-latency").whole().cells();
  ASSERT_EQ(wakeups.size(), 1);
  EXPECT_EQ(wakeups[0].high.time, from_ms(5));
  EXPECT_EQ(wakeups[0].high.value, 4);
  EXPECT_DOUBLE_EQ(survey.curves.at("cpu-time").subjects().of(track->thread)->weight, 3);
  EXPECT_EQ(survey.cpus.all().at(0).weight, from_ms(10));
}

}  // namespace
}  // namespace patlab::analysis
