#include "report/sketch.h"

#include <gmock/gmock.h>

#include "base/json.h"

namespace patlab::report {
namespace {

// Ten cells of 10 ms.
std::string sketch(const std::string& chart) {
  Json picture = Json::parse(R"({"x": {"domain": [0, 100]}, "sides": [
    {"label": "Induced", "marks": [{"begin": 20, "end": 59, "label": "finding"}]}, {"label": "Control", "marks": []}]})");
  picture["charts"].push_back(Json::parse(chart));
  return sketch_text(picture, {.width = 39});
}

constexpr const char* kAxis =
    "Induced   finding              ====\n"
    "                             0   100 ms\n";

TEST(Sketch, ALaneShowsEachCellsMainState) {
  EXPECT_EQ(sketch(R"({"kind": "lanes", "rows": [{"label": "victim \u001b[2J"}],
    "panels": [{"rows": [[{"layers": {"thread": [0, 21, 1000, 0, 0,  21, 60, 0, 1000, 0,  60, 100, 0, 0, 1000]}}]]},
               {"rows": [[{"layers": {"thread": [0, 51, 1000, 0, 0]}}]]}]})"),
            std::string("# running  w waiting for a CPU\n_ mostly idle  . idle\n"
                        "Induced   victim \\x1b[2J     ##wwww....\n"
                        "Control   victim \\x1b[2J     #####_....\n") +
                kAxis);
}

TEST(Sketch, BothSidesShareAScaleAndKeepASpike) {
  EXPECT_EQ(sketch(R"({"kind": "series", "label": "Waits", "unit": "ms", "panels": [
    {"series": [{"label": "a", "tone": "red", "style": "dots", "points": [31, 1, 32, 80, 33, 1, 75, 40]}]},
    {"series": [{"label": "a", "tone": "red", "style": "steps", "points": [25, 20]}]}]})"),
            std::string("Waits: up to 80 ms\n"
                        "Induced   a                  ...#...=..\n"
                        "Control   a                  ..--------\n") +
                kAxis);
}

TEST(Sketch, ALineClimbsBetweenItsCorners) {
  EXPECT_EQ(sketch(R"({"kind": "series", "label": "Total", "unit": "ms", "panels": [
    {"series": [{"label": "", "tone": "red", "style": "line", "points": [0, 0, 20, 0, 60, 80, 100, 80]}]},
    {"series": []}]})"),
            std::string("Total: up to 80 ms\n"
                        "Induced                      ..-=*#####\n") +
                kAxis);
}

TEST(Sketch, ARateIsSpreadOverItsTime) {
  // 8 in 20 ms is 400 a second.
  EXPECT_EQ(sketch(R"({"kind": "series", "label": "Holds", "unit": "a second", "panels": [
    {"series": [{"label": "", "tone": "red", "style": "rate", "points": [10, 30, 8,  55, 55, 2]}]},
    {"series": []}]})"),
            std::string("Holds: up to 400 a second\n"
                        "Induced                      .##..=....\n") +
                kAxis);
}

}  // namespace
}  // namespace patlab::report
