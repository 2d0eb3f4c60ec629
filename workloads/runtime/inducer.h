#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/party.h"
#include "base/time.h"
#include "runtime/activity.h"
#include "runtime/stage.h"

namespace patlab::workloads {

// What an inducer knows without any trace. Only the induced variant is judged on parties and span.
struct Truth {
  std::optional<Span> span;        // When the cause acted. None for counter totals.
  std::vector<Party> culprits;     // A finding has to name each,
  std::vector<Party> accomplices;  // may name these too, and no one else.
  std::vector<Party> victims;      // A finding has to name each.
  std::map<std::string, double> witness;
  Json details;  // Whatever the examiner of an analysis, or the pattern's picture, needs.
};

struct Inducer {
  std::string_view pattern;
  std::function<Truth(Stage&)> induce;
  bool harmless = false;  // May run outside a throwaway machine.
};

// `const Registration kInducer({"name", induce});` in the inducer's file adds it.
struct Registration {
  explicit Registration(Inducer inducer);
};

// Thrown where this machine cannot run the case.
struct Skip {
  std::string reason;
};

}  // namespace patlab::workloads
