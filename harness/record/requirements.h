#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// The programs that recording needs, and how to get them.
namespace patlab::record {

// The text of this machine's /etc/os-release, or nothing.
std::string os_release();

// "install ...". `wanted` has the names of Debian's packages. Other distributions get the names of the
// projects.
std::string install_advice(const std::vector<std::string>& wanted, std::string_view release = os_release());

inline constexpr const char* kRebuildAdvice =
    "install the headers of lttng-ctl, lttng-ust and liburing, and build patlab again";

// One of patlab's own programs for recording. A build for traces alone has none, which is an error.
std::filesystem::path own_program(std::string_view name);

}  // namespace patlab::record
