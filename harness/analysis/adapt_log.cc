#include "analysis/adapt_log.h"

#include <fcntl.h>
#include <zstd.h>

#include "base/fd.h"
#include "base/mapped_file.h"
#include "base/names.h"
#include "base/span_json.h"
#include "base/stored.h"

namespace patlab::analysis {
namespace fs = std::filesystem;
namespace {

constexpr int kFormat = 1;
constexpr std::size_t kLongestLine = std::size_t{16} << 20;
constexpr Nanos kFlushPeriod = 2 * kSecond;

// [reading, forecast, low, high, score, flag]
Json point_json(const AdaptPoint& point) {
  Json json = {point.reading ? Json(*point.reading) : Json(), nullptr, nullptr, nullptr, point.score,
               kFlags[static_cast<int>(point.flag)]};
  if (point.band) {
    json[1] = point.band->forecast;
    json[2] = point.band->low;
    json[3] = point.band->high;
  }
  return json;
}

AdaptStep step_of(const Json& line, std::size_t series) {
  AdaptStep step{.end = line.at("end_ns"), .stale = line.value("stale", std::vector<std::string>())};
  for (const Json& json : line.at("points")) {
    AdaptPoint& point = step.points.emplace_back();
    if (!json.at(0).is_null()) point.reading = json[0];
    if (point.reading.value_or(0) < 0) fail("a reading is negative");
    if (!json.at(1).is_null()) point.band = {json[1], json.at(2), json.at(3)};
    point.score = json.at(4);
    point.flag = enum_named<Flag>(kFlags, json.at(5).get<std::string>(), "flag");
  }
  if (step.points.size() != series) fail("{} points for {} series", step.points.size(), series);
  for (const Json& json : line.value("switches", Json::array())) {
    step.switches.push_back({json.at("series"), json.at("on"), json.at("reason")});
    if (step.switches.back().series >= series) fail("a switch is of no series");
  }
  return step;
}

void for_each_line(const fs::path& file, const std::function<void(std::string_view)>& visit) {
  const MappedFile packed(file);
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_inBuffer in{packed.bytes().data(), packed.bytes().size(), 0};
  std::string block(ZSTD_DStreamOutSize(), '\0');
  std::string text;
  for (bool more = in.size > 0; more;) {
    ZSTD_outBuffer out{block.data(), block.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(result) != 0)
      fail("{}: not a decision log: {}", file.string(), ZSTD_getErrorName(result));
    more = in.pos < in.size || out.pos == out.size;
    text.append(block, 0, out.pos);
    std::size_t done = 0;
    for (std::size_t end = 0; (end = text.find('\n', done)) != std::string::npos; done = end + 1)
      visit(std::string_view(text).substr(done, end - done));
    text.erase(0, done);
    if (text.size() > kLongestLine) fail("{}: a line is longer than 16 MB", file.string());
  }
}

}  // namespace

void to_json(Json& json, const AdaptRules& rules) {
  json = {{"beta", rules.beta},
          {"on", rules.on},
          {"off", rules.off},
          {"confidence", rules.confidence},
          {"min_change", rules.min_change},
          {"stale_after", rules.stale_after},
          {"both_ways", rules.both_ways},
          {"published", rules.published}};
}

void from_json(const Json& json, AdaptRules& rules) {
  rules = {json.at("beta"),       json.at("on"),          json.at("off"),       json.at("confidence"),
           json.at("min_change"), json.at("stale_after"), json.at("both_ways"), json.at("published")};
}

void to_json(Json& json, const AdaptCapture& capture) {
  json = {{"capture", capture.folder}, {"enabled", capture.enabled}, {"left_out", capture.left_out}};
  put_span(json, capture.span);
}

std::optional<fs::path> find_adapt_log(const fs::path& path) {
  std::error_code ignored;
  const fs::path file = path.native().ends_with(".jsonl.zst") ? path : path / kAdaptLogName;
  return fs::is_regular_file(file, ignored) ? std::optional(file) : std::nullopt;
}

void read_adapt_log(const fs::path& file, const std::function<void(const AdaptHead&)>& on_head,
                    const std::function<void(const AdaptStep&)>& on_step,
                    const std::function<void(const AdaptCapture&)>& on_capture) {
  std::size_t number = 0;
  AdaptHead head;
  for_each_line(file, [&](std::string_view text) {
    const std::string origin = fmt::format("{}:{}", file.string(), ++number);
    const Json line = parse_json(text, origin);
    std::optional<AdaptStep> step;
    std::optional<AdaptCapture> capture;
    interpret_json(origin, [&] {
      if (number == 1) {
        require_format(line.at("format"), kFormat);
        head = {line.at("clock"), line.at("profile"), line.at("rules")};
      } else if (line.contains("capture")) {
        capture = {line["capture"], get_span(line).value_or(Span{}), line.at("enabled"), line.at("left_out")};
        if (capture->folder.find_first_of("/.") != std::string::npos) fail("a capture lies outside the run");
      } else {
        step = step_of(line, head.profile.series.size());
      }
    });
    if (number == 1) on_head(head);
    if (step) on_step(*step);
    if (capture) on_capture(*capture);
  });
  if (number == 0) fail("{}: the decision log is empty", file.string());
}

struct AdaptLogWriter::State {
  std::string name;
  Fd file;
  std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string block = std::string(ZSTD_CStreamOutSize(), '\0');
  Nanos flushed = 0;

  void write(std::string_view text, ZSTD_EndDirective how) {
    ZSTD_inBuffer in{text.data(), text.size(), 0};
    for (bool more = true; more;) {
      ZSTD_outBuffer out{block.data(), block.size(), 0};
      const std::size_t left = ZSTD_compressStream2(context.get(), &out, &in, how);
      if (ZSTD_isError(left) != 0) fail("{}: {}", name, ZSTD_getErrorName(left));
      write_all(file.get(), {block.data(), out.pos}, name);
      more = how == ZSTD_e_continue ? in.pos < in.size : left > 0;
    }
  }
};

AdaptLogWriter::AdaptLogWriter(const fs::path& file, const AdaptHead& head)
    : state_(new State{file, Fd::open(file, O_WRONLY | O_CREAT | O_EXCL)}) {
  state_->write(
      json_line(
          {{"format", kFormat}, {"clock", head.clock}, {"rules", head.rules}, {"profile", head.profile}}),
      ZSTD_e_flush);
}

AdaptLogWriter::~AdaptLogWriter() = default;

void AdaptLogWriter::add(const AdaptStep& step) {
  Json line = {{"end_ns", step.end}, {"points", Json::array()}};
  for (const AdaptPoint& point : step.points) line["points"].push_back(point_json(point));
  for (const auto& [series, on, reason] : step.switches)
    line["switches"].push_back({{"series", series}, {"on", on}, {"reason", reason}});
  if (!step.stale.empty()) line["stale"] = step.stale;
  const bool flush = !step.switches.empty() || step.end - state_->flushed >= kFlushPeriod;
  if (flush) state_->flushed = step.end;
  state_->write(json_line(line), flush ? ZSTD_e_flush : ZSTD_e_continue);
}

void AdaptLogWriter::add(const AdaptCapture& capture) { state_->write(json_line(capture), ZSTD_e_flush); }

void AdaptLogWriter::finish() { state_->write({}, ZSTD_e_end); }

}  // namespace patlab::analysis
