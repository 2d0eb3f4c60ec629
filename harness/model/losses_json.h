#pragma once

#include "base/span_json.h"
#include "model/losses.h"

namespace patlab::model {

// Adds "lost", and "losses" if there were any.
inline void put_losses(Json& json, const Losses& losses) {
  json["lost"] = losses.events;
  if (losses.gaps == 0) return;
  json["losses"]["gaps"] = losses.gaps;
  put_span(json["losses"], losses.span);
}

}  // namespace patlab::model
