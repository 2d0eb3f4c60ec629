#pragma once

#include <filesystem>

#include "agent/post.h"
#include "record/job.h"

// What `patlab shell` asks of the guest.
namespace patlab::agent {

// Runs the errand's program on a new terminal, and sends what it shows as it comes. Meanwhile patlab sends
// {"terminal": {"keys": [BYTE...], "size": [ROWS, COLUMNS]}}, the first before the program starts; any other
// message hangs up. Returns {"status", "timed_out"}.
Json run_prompt(Post& post, const record::Errand& errand);

// Returns {"files"}: how many send_folder() would send.
Json count_files(const std::filesystem::path& folder);
Json send_folder(Post& post, const std::filesystem::path& folder);

}  // namespace patlab::agent
