#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/blame.h"
#include "report/html/analysis_pictures.h"
#include "report/html/charts.h"
#include "report/html/pictures.h"

namespace patlab::report {
namespace {

constexpr double kLeastShare = 0.0005;  // Narrower frames are left out, which bounds the graph.
constexpr std::size_t kMostDepth = 48;

struct Frame {
  Nanos time = 0;
  std::int64_t waits = 0, slow = 0;
  bool is_function = false, suspect = false;
  std::map<std::string, Frame> callees;

  Frame& add(const analysis::PathWaits& stack) {
    time += stack.all.time;
    waits += stack.all.count;
    slow += stack.slow.count;
    return *this;
  }
};

Json frame_json(const std::string& name, const Frame& frame, Nanos least) {
  Json json{{"name", frame.is_function ? short_name(name) : name},
            {"full", name},
            {"value", shortened(to_ms(frame.time))},
            {"note", fmt::format("{} of {} waits slow", frame.slow, frame.waits)},
            {"tone", frame.suspect    ? "red"
                     : frame.slow > 0 ? "orange"
                                      : "sky"}};
  for (const auto& [callee, below] : frame.callees) {
    if (below.time > least) json["children"].push_back(frame_json(callee, below, least));
  }
  return json;
}

// Those in which a suspect lost time, since an idle thread's sleeps would dwarf them. Else all.
std::vector<const analysis::JudgedLike*> shown_likes(const analysis::Blame& blame) {
  std::set<std::size_t> blamed;
  for (const analysis::Suspect& suspect : blame.suspects) blamed.insert(suspect.evidence.front().like);
  std::vector<const analysis::JudgedLike*> likes;
  for (std::size_t i = 0; i < blame.likes.size(); ++i) {
    if (blamed.empty() || blamed.contains(i)) likes.push_back(&blame.likes[i]);
  }
  return likes;
}

}  // namespace

Json blame_picture(const trace::Trace& trace) {
  const analysis::Blame blame = analysis::blame(trace);
  Frame root;
  for (const analysis::JudgedLike* judged : shown_likes(blame)) {
    const analysis::Like& like = judged->like;
    for (const analysis::PathWaits& stack : judged->stacks) {
      Frame* frame =
          &root.add(stack)
               .callees[fmt::format("{}, {}: {}", like.program, name_of(like.type.kind), like.type.name)]
               .add(stack);
      for (const std::uint32_t function :
           std::span(stack.path).first(std::min(stack.path.size(), kMostDepth))) {
        frame = &frame->callees[blame.functions[function].name].add(stack);
        frame->is_function = true;
        frame->suspect = std::ranges::count(blame.suspects, function, &analysis::Suspect::function) > 0;
      }
    }
  }
  const std::string verdict =
      blame.suspects.empty() ? "No function stands out."
                             : fmt::format("The first suspect is {}, which lost {}.",
                                           short_name(blame.functions[blame.suspects.front().function].name),
                                           format_duration(blame.suspects.front().evidence.front().lost));
  Json picture = blank_picture("blame", "The call paths behind slow waits", verdict);
  picture["reading"] =
      "Callers are below their callees, and a frame is as wide as the time waited in it. A suspect's waits "
      "are slow more often than the same waits elsewhere. Only the kinds of waits with a suspect are shown, "
      "if there is one.";
  set_time_axis(picture, to_ms(root.time), "Time waited");
  picture["charts"].push_back(
      {{"kind", "flame"},
       {"legend",
        {state_json("suspect", "red"), state_json("some slow waits", "orange"),
         state_json("no slow wait", "sky")}},
       {"panels", Json::array({frame_json(
                      "all", root, static_cast<Nanos>(kLeastShare * static_cast<double>(root.time)))})}});
  return picture;
}

}  // namespace patlab::report
