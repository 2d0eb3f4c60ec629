#include "record/description.h"

#include "base/json.h"
#include "base/span_json.h"
#include "base/stored.h"

namespace patlab::record {

Json describe_recording(const Json& details) {
  Json description = {{"format", 1}, {"clock", "monotonic"}};
  description.update(details);
  return description;
}

std::optional<Span> recorded_window(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / "recording.json";
  if (!exists(file)) return std::nullopt;
  std::optional<Span> window;
  interpret_json(file.string(), [&] { window = get_span(read_json(file).value("window", Json::object())); });
  return window;
}

}  // namespace patlab::record
