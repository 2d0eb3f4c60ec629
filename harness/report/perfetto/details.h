#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/lock.h"
#include "model/symbols.h"
#include "report/perfetto/threads.h"

namespace patlab::report::perfetto {

// What a trace holds beside scheduling: locks and block requests as slices, and other events as instants.
class Details {
 public:
  Details(model::Model& model, File& file, ThreadTracks& tracks);

 private:
  struct LockLanes {
    Lanes waits, holds;
  };
  struct DiskLanes {
    std::string queue_name, service_name;
    Lanes queue, service;
  };

  void show_locks(model::Model& model);
  void show_block_requests(model::Model& model);
  void add_lock(const auto& use, Lanes& lanes, std::string_view lanes_name);
  void add_instant(const trace::EventType& type, const trace::Event& event, const model::Thread* thread);
  void add_field(const trace::Field& field, const trace::Value& value, std::int32_t pid, Nanos time);

  File& file_;
  ThreadTracks& tracks_;
  model::Symbols& symbols_;
  model::PerThread<LockLanes> locks_;
  std::map<std::uint64_t, DiskLanes> disks_;
  Lanes unowned_;
  std::vector<Argument> arguments_;
  std::vector<std::uint64_t> frames_;
};

}  // namespace patlab::report::perfetto
