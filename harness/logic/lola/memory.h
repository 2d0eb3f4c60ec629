#pragma once

#include <absl/container/flat_hash_map.h>

#include <list>
#include <vector>

#include "logic/lola/streams.h"
#include "logic/lola/window.h"
#include "logic/monitor.h"

namespace patlab::logic::lola {

// A stream, for one valuation of its parameters.
struct Instance {
  struct Entry {
    Value value;
    Nanos time;
  };

  Key key;
  std::uint64_t born = 0;  // A cycle: one event, or one moment of the clocks.
  Nanos born_at = 0;
  std::uint64_t fresh = 0;  // The cycle of its last value.
  std::int64_t values = 0;
  absl::InlinedVector<Entry, 2> history;  // A ring.
  std::vector<Window> windows;
  Nanos begin = 0;  // Of what its last value stands for.
  Snapshot event;   // The last one behind that value.
};

// The values of all streams, and the ways in which expressions read them.
class Memory final : public Scope {
 public:
  struct OfStream {
    std::list<Instance> instances;  // In the order of their spawning, which is also that of their memory.
    absl::flat_hash_map<Key, std::list<Instance>::iterator, KeyHash> by_key;
    Instance* single = nullptr;  // Without parameters.
    // Until then, missing events may have given it a value, spawned an instance or closed one.
    Nanos unseen_values = kNever;
    Nanos unseen_spawns = kNever;
    Nanos unseen_closes = kNever;
  };

  explicit Memory(const Streams& streams) : streams_(streams), of_(streams.all.size()) {}

  OfStream& operator[](int stream) { return of_[stream]; }
  Instance* find(int stream, const Key& key);
  Instance& spawn(int stream, const Key& key);
  void close(int stream, const Key& key);
  void push(int stream, Instance& instance, const Value& value, Nanos begin);

  // Before evaluating a clause, for an instance or, in a spawn, for none.
  void read_for(const Instance* reader);
  Value look_up(const Node& node) override;

  Nanos origin = 0;
  Nanos now = 0;
  std::uint64_t cycle = 0;

  // About the reads since read_for().
  bool starved = false;  // A stream that was read directly had no value.
  bool unsure = false;   // Missing events decide whether one had.
  Nanos begin = 0;
  const Snapshot* event = nullptr;

 private:
  Value unknown(const Node& access);
  Value past(int stream, const Instance* instance, std::int64_t back);
  Value window(const Node& node, Instance* instance);
  Value over_instances(const Node& node);
  void note(const Instance& instance, Nanos since);

  const Streams& streams_;
  std::vector<OfStream> of_;
  const Instance* reader_ = nullptr;
};

}  // namespace patlab::logic::lola
