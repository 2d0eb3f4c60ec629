#pragma once

#include <filesystem>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/switchboard.h"
#include "analysis/adapt_follower.h"

namespace patlab::agent {

// The live loop of `patlab adapt`: snapshots to readings, readings to decisions, decisions to the tracers.
class Adapter {
 public:
  using Tell = std::function<void(const std::string& news)>;

  // Follows process `pid`, or with 0 the programs that this thread starts, and writes to `folder`. `tell` may
  // be null.
  Adapter(Post& post, const std::string& adaptation_json, std::int64_t pid, std::filesystem::path folder,
          Tell tell);
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  ~Adapter();

  std::int64_t runs() const { return adaptation_.runs; }
  // Readable once the loop has stopped, as it does when something goes wrong.
  int trouble_fd() const { return stopped_.get(); }

  // Decides no more.
  void stop() const;
  // Leaves the tracers as they were found. Returns the captures' folders, or throws what went wrong.
  std::vector<std::string> finish();

 private:
  void on_period(const analysis::CallPeriod& period);
  void keep_what_was_learned();
  void begin_following();
  void act(const analysis::AdaptStep& step);

  record::Adaptation adaptation_;
  std::filesystem::path folder_;
  Tell tell_;
  Fd stopped_;
  std::mutex logging_;
  std::optional<analysis::AdaptLogWriter> log_;
  std::vector<std::string> captures_;
  std::optional<Switchboard> switchboard_;
  std::optional<trace::Trace> trace_;
  std::optional<model::Model> model_;
  std::optional<analysis::CallTimer> timer_;
  analysis::Learner learner_;
  Nanos learned_for_ = 0;
  std::optional<analysis::Follower> follower_;
  std::set<std::size_t> on_;
  bool said_lossy_ = false;
  std::future<void> done_;
};

}  // namespace patlab::agent
