#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include "base/json_fwd.h"
#include "report/html/document.h"

// Reports of what other commands stored or printed.
namespace patlab::report {

// The check.json of a check or of a sweep. Its runs are looked for in `folder`, since that may have moved.
Document check_document(const Json& check, const std::filesystem::path& folder);

// The check.json files of up to kMostCompared checks, each in its folder.
inline constexpr std::size_t kMostCompared = 10;
Document comparison_document(const std::vector<std::filesystem::path>& files);

// From a decision log of `patlab adapt`: the series that switched most, and the switches.
void add_adaptation(Page& page, const std::filesystem::path& log, std::size_t most_pictures);

Document validation_document(const Json& validation);
Document threshold_sweep_document(const Json& sweep);

}  // namespace patlab::report
