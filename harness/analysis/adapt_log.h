#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/adapt_profile.h"

// The decision log of `patlab adapt`: lines of JSON, compressed with zstd.
namespace patlab::analysis {

// Its name in the folder of a run.
inline constexpr const char* kAdaptLogName = "decisions.jsonl.zst";

// How the controller decides.
struct AdaptRules {
  double beta = 0.25;  // score = beta * anomaly + (1 - beta) * score
  double on = 0.6;     // Tracing goes on above this score,
  double off = 0.35;   // and off again below this one.
  double confidence = 0.99;
  double min_change = 0.5;         // Neither the interval nor the drift test flags a smaller relative change.
  std::int64_t stale_after = 240;  // Periods.
  bool both_ways = false;          // A faster reading is an anomaly too.
  bool published = false;          // Every reading updates the model, and nothing tests for drift.

  bool operator==(const AdaptRules&) const = default;
};

// What was made of a reading.
enum class Flag : std::uint8_t { kUsual, kSlower, kFaster, kDrift };
inline constexpr std::array kFlags{"", "slower", "faster", "drift"};

// One series in one period. Values are in Series::unit().
struct AdaptPoint {
  struct Band {
    double forecast = 0;
    double low = 0;
    double high = 0;

    bool operator==(const Band&) const = default;
  };

  std::optional<double> reading;  // None if no call was seen.
  std::optional<Band> band;       // None while there is nothing to forecast from.
  double score = 0;               // After this reading.
  Flag flag = Flag::kUsual;

  bool operator==(const AdaptPoint&) const = default;
};

struct AdaptSwitch {
  std::size_t series = 0;  // Indexes the profile's.
  bool on = false;
  std::string reason;

  bool operator==(const AdaptSwitch&) const = default;
};

// One period, and what was decided at its end.
struct AdaptStep {
  Nanos end = 0;
  std::vector<AdaptPoint> points;  // One for each series of the profile.
  std::vector<AdaptSwitch> switches;
  std::vector<std::string> stale;  // New signs that the profile no longer fits the program.

  bool operator==(const AdaptStep&) const = default;
};

// A stretch that was traced. Its recordings are `folder`/before and `folder`/during, beside the log.
struct AdaptCapture {
  std::string folder;
  Span span;
  std::vector<std::string> enabled;   // The related events: "syscall ppoll", "probe render".
  std::vector<std::string> left_out;  // Those that could not be enabled, each with the cause.

  bool operator==(const AdaptCapture&) const = default;
};

struct AdaptHead {
  std::string clock;
  Profile profile;
  AdaptRules rules;
};

// The log that `path` is, or that it holds if it is the folder of a run.
std::optional<std::filesystem::path> find_adapt_log(const std::filesystem::path& path);

// Reads a log that was cut short up to its last whole line, and keeps nothing in memory.
void read_adapt_log(const std::filesystem::path& file, const std::function<void(const AdaptHead&)>& on_head,
                    const std::function<void(const AdaptStep&)>& on_step,
                    const std::function<void(const AdaptCapture&)>& on_capture);

// Writes to a new file as it goes, so that a run that is killed leaves its log.
class AdaptLogWriter {
 public:
  AdaptLogWriter(const std::filesystem::path& file, const AdaptHead& head);
  ~AdaptLogWriter();

  void add(const AdaptStep& step);
  void add(const AdaptCapture& capture);
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

void to_json(Json& json, const AdaptRules& rules);
void from_json(const Json& json, AdaptRules& rules);
void to_json(Json& json, const AdaptCapture& capture);

}  // namespace patlab::analysis
