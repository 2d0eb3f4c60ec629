#pragma once

#include <functional>
#include <string>
#include <vector>

#include "detect/diagnosis.h"

namespace patlab::detect {

// Gets each host's model before it runs.
using Listener = std::function<void(model::Model&)>;

// diagnose(), with somebody else listening to the same pass.
Diagnosis diagnose_with(const Listener& listener, const trace::Trace& trace, const Settings& settings = {},
                        const std::vector<std::string>& only = {});

}  // namespace patlab::detect
