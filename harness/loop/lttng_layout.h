#pragma once

#include <cstdint>
#include <string>

#include "model/task_state.h"
#include "trace/trace.h"

// The names and encodings of today's LTTng, which are those that Trace Compass's kernel analyses know.
namespace patlab::loop {

// Events that those analyses do not use keep their names.
std::string lttng_name(const trace::EventType& type, trace::Tracer tracer);

enum class Recoding : std::uint8_t { kNone, kPriority, kTaskState, kBlockFlags };

// Turns a field of the event that has this LTTng name into LTTng's, and says what its values need.
Recoding to_lttng_field(std::string_view event, trace::Field& field, trace::Tracer tracer);

trace::Value recode(Recoding recoding, const trace::Value& value, const model::TaskStates& states,
                    trace::Tracer tracer);

}  // namespace patlab::loop
