#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_fwd.h"

namespace patlab {

// Runs `interpret`, and puts `origin` before the message of any fault that it finds in a JSON value.
void interpret_json(std::string_view origin, const std::function<void()>& interpret);

// Refuses a stored file's format if it is newer than the newest that this patlab reads.
void require_format(double format, int newest);

// Reads a JSON file that patlab stored, and refuses it if its "format" is missing or newer than `newest`.
void read_stored(const std::filesystem::path& file, int newest,
                 const std::function<void(const Json&)>& interpret);

// Any other key of the object is an error that suggests the nearest.
void allow_keys(const Json& object, const std::vector<std::string>& keys);

}  // namespace patlab
