#pragma once

#include <filesystem>
#include <string>

#include "analysis/adapt_profile.h"

namespace patlab::analysis {

// A profile as the TOML that people edit. docs/adapt.md describes it.
std::string profile_text(const Profile& profile);
Profile read_profile(const std::filesystem::path& file);

}  // namespace patlab::analysis
