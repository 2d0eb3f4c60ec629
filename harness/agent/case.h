#pragma once

#include "agent/post.h"
#include "record/job.h"

namespace patlab::agent {

// Induces and records one job, sends its files, and restores the machine whatever happened.
// Returns {"truth", "recording"}, {"skip"} or {"error"}. A job with an empty plan is not recorded.
Json run_case(Post& post, const record::Job& job);

}  // namespace patlab::agent
