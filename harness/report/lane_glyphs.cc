#include "report/lane_glyphs.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "base/json.h"

namespace patlab::report {
namespace {

enum Look : std::size_t { kRunning, kQueued, kLocked, kSpinning, kCrowded, kMostlyIdle, kIdle };

struct Key {
  Style::Glyph glyph;
  Style::Ink ink;
  const char* meaning;
};
constexpr std::array<Key, 7> kKeys{{{{"▇", "#"}, Style::kHealth, "running"},
                                    {{"░", "w"}, Style::kHarm, "waiting for a CPU"},
                                    {{"L", "L"}, Style::kHarm, "waiting for a lock"},
                                    {{"S", "S"}, Style::kHarm, "spinning on a lock"},
                                    {{"▓", "%"}, Style::kHarm, "some run, more wait"},
                                    {{"▁", "_"}, Style::kFaint, "mostly idle"},
                                    {{"·", "."}, Style::kFaint, "idle"}}};

// A wait for a lock says more than the thread's state during it, and so weighs more.
struct Source {
  const char* layer;
  std::size_t state;
  Look look;
  double weight;
};
constexpr std::array<Source, 5> kSources{{{"thread", 0, kRunning, 1},
                                          {"cpu", 0, kRunning, 1},
                                          {"thread", 1, kQueued, 1},
                                          {"wait", 0, kLocked, 2},
                                          {"wait", 1, kSpinning, 2}}};
constexpr std::size_t kStatesInLayer = 3;

// By look, summed over a row's lanes.
using Weights = std::array<double, kCrowded>;

Look look_of(const Weights& weights) {
  if (weights[kRunning] >= 0.5 && weights[kQueued] > std::max(1.0, weights[kRunning])) return kCrowded;
  const auto* most = std::ranges::max_element(weights);
  return *most >= 0.3 ? static_cast<Look>(most - weights.begin()) : *most > 0 ? kMostlyIdle : kIdle;
}

}  // namespace

std::string LaneGlyphs::row(const Json& lanes) {
  std::vector<Weights> weights(raster_.cells);
  for (const Json& lane : lanes) {
    for (const Source& source : kSources) {
      if (!lane.at("layers").contains(source.layer)) continue;
      const auto shares = raster_.shares(lane["layers"][source.layer], source.state, kStatesInLayer);
      for (std::size_t cell = 0; cell < raster_.cells; ++cell)
        weights[cell][source.look] += source.weight * shares[cell];
    }
  }
  std::string cells;
  for (const Weights& cell : weights) {
    const Key& key = kKeys[*used_.insert(look_of(cell)).first];
    cells += style_.draw(key.ink, key.glyph);
  }
  return cells;
}

std::string LaneGlyphs::legend() const {
  std::string text;
  std::size_t column = 0;
  for (const std::size_t look : used_) {
    const Key& key = kKeys[look];
    const std::size_t width = std::strlen(key.meaning) + 4;
    if (column > 0) text += column + width > style_.width ? "\n" : "  ";
    column = text.ends_with('\n') ? width : column + width;
    text.append(style_.draw(key.ink, key.glyph)).append(" ").append(key.meaning);
  }
  return text + '\n';
}

}  // namespace patlab::report
