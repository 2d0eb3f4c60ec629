#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/tracks.h"
#include "model/model.h"

namespace patlab::analysis {

// The values of one gauge over time: for each subject, and for all of them together.
class Curves {
 public:
  // The thread may be null.
  [[gnu::always_inline]] void add(const model::Thread* thread, Span span, double value) {
    whole_.add(Values::of(span, value), Tracks<Values>::kMostInTrack);
    if (thread != nullptr && thread->serial != 0) subjects_.add(*thread, Values::of(span, value), value);
  }
  [[gnu::always_inline]] void add(Tracks<Values>::Key key, auto name, Span span, double value) {
    whole_.add(Values::of(span, value), Tracks<Values>::kMostInTrack);
    subjects_.add(key, name, Values::of(span, value), value);
  }

  const Reduced<Values>& whole() const { return whole_; }
  const Tracks<Values>& subjects() const { return subjects_; }
  Tracks<Values>& subjects() { return subjects_; }

 private:
  Reduced<Values> whole_;
  Tracks<Values> subjects_;
};

// Something that a picture can plot over time.
struct Gauge {
  enum class Style : std::uint8_t {
    kDots,   // Each value by itself.
    kStems,  // The same, each on a line up from zero.
    kLevel,  // Each holds until the next.
    kRate,   // Their sum in a second.
    kTotal,  // Their sum so far.
  };

  std::string_view name;
  std::string_view label;
  std::string_view unit;
  Style style = Style::kDots;
  int overview = 0;  // Its place in the timeline of a whole trace; 0 to be left out.
  void (*listen)(model::Model&, Curves&) = nullptr;
  // If set, each thread's curve is its time in this Survey::ThreadState, and `listen` adds only the whole.
  std::optional<std::size_t> state;
  double per_second = 1;  // The value of a second in that state.
};

// `const GaugeRegistration kName({...});` in any file adds one.
struct GaugeRegistration {
  explicit GaugeRegistration(const Gauge& gauge);
};

const std::vector<Gauge>& gauges();

}  // namespace patlab::analysis
