#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "agent/post.h"
#include "analysis/adapt_log.h"
#include "record/adaptation.h"

namespace patlab::agent {

// The tracers of an adaptive run: a ring that always records a few events, and a recording that stands ready.
// Each capture has a session of its own, since LTTng takes a probe out of the code only when its session
// ends.
class Captures {
 public:
  using Events = std::set<record::LttngEvent>;

  // Throws without LTTng's kernel tracer.
  Captures(Post& post, const record::Adaptation& adaptation, std::filesystem::path folder);
  Captures(const Captures&) = delete;
  Captures& operator=(const Captures&) = delete;
  ~Captures();

  // What is traced for a series beyond the capture's own events.
  static Events related_to(const analysis::Series& series);

  // Starts a capture if none runs, and switches its related events to these.
  void trace(const Events& wanted);
  // Nothing if none ran.
  std::optional<analysis::AdaptCapture> end();
  // Sets the next up, which takes longer than starting it.
  void stand_ready();

 private:
  void begin();

  Post& post_;
  record::Plan plan_;
  std::filesystem::path folder_;
  std::optional<record::LttngSession> ring_;
  std::unique_ptr<record::Recorder> recorder_;
  std::string name_;  // Of the recorder's capture.
  int count_ = 0;
  std::optional<analysis::AdaptCapture> running_;
  Events tried_, enabled_;
};

}  // namespace patlab::agent
