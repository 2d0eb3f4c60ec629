#include "testing/perfetto_reading.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "base/error.h"

namespace patlab::testing {
namespace {

// A message's fields by number.
class Message {
 public:
  explicit Message(std::string_view bytes) {
    for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
      const std::uint32_t field = reader.tag();
      if (reader.wire_type() == protozero::pbf_wire_type::varint) {
        numbers_[field] = reader.get_int64();
      } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        const auto view = reader.get_view();
        parts_[field].emplace_back(view.data(), view.size());
      } else {
        reader.skip();
      }
    }
  }

  std::int64_t number(std::uint32_t field) { return numbers_[field]; }
  const std::vector<std::string_view>& all(std::uint32_t field) { return parts_[field]; }
  std::string text(std::uint32_t field) { return all(field).empty() ? "" : std::string(all(field).front()); }

 private:
  std::map<std::uint32_t, std::int64_t> numbers_;
  std::map<std::uint32_t, std::vector<std::string_view>> parts_;
};

struct Switch {
  Nanos time;
  std::int64_t prev, next;
};

struct TrackEvent {
  Nanos time;
  std::string_view bytes;
};

}  // namespace

PerfettoTrace::PerfettoTrace(const std::string& bytes) {
  std::map<std::int64_t, Slice> tracks;
  std::map<std::int64_t, std::vector<Switch>> cpus;
  std::vector<TrackEvent> events;
  Message file(bytes);
  for (const std::string_view each : file.all(1)) {
    Message packet(each);
    for (const std::string_view part : packet.all(60)) {
      Message track(part);
      Message thread(track.all(4).empty() ? "" : track.all(4).front());
      tracks[track.number(1)] = {track.text(2) + thread.text(5), static_cast<std::int32_t>(thread.number(2))};
    }
    for (const std::string_view part : packet.all(11)) events.push_back({packet.number(8), part});
    for (const std::string_view part : packet.all(1)) {
      Message bundle(part);
      for (const std::string_view inner : bundle.all(2)) {
        Message event(inner);
        if (event.all(4).empty()) continue;
        Message change(event.all(4).front());
        cpus[bundle.number(1)].push_back({event.number(1), change.number(2), change.number(6)});
      }
    }
  }

  std::ranges::stable_sort(events, {}, &TrackEvent::time);
  std::map<std::int64_t, std::size_t> open;
  for (const auto& [time, part] : events) {
    Message event(part);
    const std::int64_t track = event.number(11), type = event.number(9);
    if (!tracks.contains(track)) fail("track {} is not described", track);
    if (type == 2) {
      if (!open.contains(track)) fail("an end at {} has no beginning", time);
      slices[open.extract(track).mapped()].span.end = time;
      continue;
    }
    if (type == 1 && !open.emplace(track, slices.size()).second) fail("slices overlap at {}", time);
    Slice& slice = slices.emplace_back(tracks[track]);
    slice.name = event.text(23);
    slice.span = {time, time};
    for (const std::string_view argument : event.all(4))
      slice.texts[Message(argument).text(10)] = Message(argument).text(6);
  }
  if (!open.empty()) fail("a slice has no end");

  for (auto& [cpu, switches] : cpus) {
    std::ranges::stable_sort(switches, {}, &Switch::time);
    for (std::size_t i = 1; i < switches.size(); ++i) {
      if (switches[i].prev != switches[i - 1].next)
        fail("CPU {} skips a switch at {}", cpu, switches[i].time);
      on_cpu[static_cast<std::int32_t>(switches[i].prev)] += switches[i].time - switches[i - 1].time;
    }
  }
}

}  // namespace patlab::testing
