#pragma once

#include <filesystem>
#include <optional>

#include "base/json_fwd.h"
#include "base/time.h"

// A recording's recording.json.
namespace patlab::record {

// The keys that each has, and then `details`.
Json describe_recording(const Json& details);

// When both tracers ran, if the folder says so.
std::optional<Span> recorded_window(const std::filesystem::path& folder);

}  // namespace patlab::record
