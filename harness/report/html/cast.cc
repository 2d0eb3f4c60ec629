#include "report/html/cast.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "report/html/charts.h"

namespace patlab::report {
namespace {

using analysis::Survey;
using model::Thread;
using enum Party::Kind;

// More threads than this in one part become one role.
constexpr std::size_t kMostNamed = 4;
// Of the victim's demand. Less is a main thread that only waits for the others.
constexpr double kLeastPeerShare = 0.1;
constexpr std::string_view kActorPrefix = "task-";
constexpr std::array kParts{&judge::Truth::victims, &judge::Truth::culprits, &judge::Truth::accomplices};

bool includes(const Party& party, const Thread& thread) {
  if (party.kind == kThread) return party.tid == thread.tid;
  return party.kind == kProcess && (party.pid == thread.process() || party.pid == thread.parent);
}

auto members(const Survey& survey, const Party& party) {
  return by_weight(survey.states, [&](const auto& track) { return includes(party, track.thread); });
}

std::vector<const Thread*> namesakes(const Survey& survey, const std::string& name) {
  std::vector<const Thread*> found;
  for (const auto* track : by_weight(survey.states, [&](const auto& t) { return t.thread.comm() == name; }))
    found.push_back(&track->thread);
  return found;
}

// The names of an inducer's threads that have no part in its truth, the busiest first.
std::vector<std::string> extras(const Scene::Side& side) {
  std::vector<std::string> names;
  for (const auto* track : by_weight(side.survey.states, [](const auto&) { return true; })) {
    const std::string name(track->thread.comm());
    const auto has_part = [&](auto part) {
      return std::ranges::count(side.run.planted->truth.*part, name, &Party::comm) > 0;
    };
    if (name.starts_with(kActorPrefix) && std::ranges::none_of(kParts, has_part) &&
        std::ranges::count(names, name) == 0)
      names.push_back(name);
  }
  return names;
}

// An inducer names its threads by the seed. Under another seed they are known by their parts.
std::string name_in_twin(const std::string& name, const Scene::Side& own, const Scene::Side& twin) {
  if (!own.run.planted || !twin.run.planted || own.run.seed == twin.run.seed ||
      !name.starts_with(kActorPrefix))
    return name;
  for (const auto part : kParts) {
    const std::vector<Party>&here = own.run.planted->truth.*part, &there = twin.run.planted->truth.*part;
    const auto rank = static_cast<std::size_t>(std::ranges::find(here, name, &Party::comm) - here.begin());
    if (rank < here.size()) return rank < there.size() ? there[rank].comm : "";
  }
  const std::vector<std::string> here = extras(own), there = extras(twin);
  const auto rank = static_cast<std::size_t>(std::ranges::find(here, name) - here.begin());
  return rank < there.size() ? there[rank] : "";
}

std::optional<Party> counterpart(const Party& party, const Scene::Side& own, const Scene::Side& twin) {
  if (party.kind != kThread && party.kind != kProcess) return party;
  const auto tracks = members(own.survey, party);
  if (tracks.empty()) return std::nullopt;
  const Thread& thread = tracks.front()->thread;
  const std::string name(thread.comm());
  const auto here = namesakes(own.survey, name),
             there = namesakes(twin.survey, name_in_twin(name, own, twin));
  const auto rank = static_cast<std::size_t>(std::ranges::find(here, &thread) - here.begin());
  if (rank >= there.size()) return std::nullopt;
  if (party.kind == kThread) return there[rank]->party();
  return process_party(party.pid == thread.process() ? there[rank]->process() : there[rank]->parent);
}

Role role_of(const Scene& scene, std::string part, const Party& party) {
  const Survey& own = scene.sides.front().survey;
  Role role{std::move(part), party.comm.empty() ? short_name(party.name) : party.comm};
  if (role.name.empty()) role.name = party.kind == kSocket ? "connection" : describe(party);
  if (const auto tracks = members(own, party); !tracks.empty())
    role.priority = tracks.front()->thread.priority;
  role.parties = {{party}};
  for (std::size_t side = 1; side < scene.sides.size(); ++side) {
    role.parties.emplace_back();
    if (const auto other = counterpart(party, scene.sides.front(), scene.sides[side]))
      role.parties.back().push_back(*other);
  }
  return role;
}

// About how long a thread wanted a CPU in that time.
double demand(const analysis::Track<analysis::Shares<3>>& track, Span during) {
  double time = 0;
  for (const auto& [span, times] : track.history.cells())
    time += ratio(overlap(span, during), span.length()) *
            to_ms(times[Survey::kRunning] + times[Survey::kRunnable]);
  return time;
}

// The first victim's busy equals: the threads of its process, or else the other children of its parent.
std::vector<Party> peers_of(const Scene& scene) {
  const Survey& survey = scene.sides.front().survey;
  std::vector<Party> peers;
  if (scene.finding.victims.empty()) return peers;
  const auto victims = members(survey, scene.finding.victims.front());
  if (victims.empty()) return peers;
  const Thread& victim = victims.front()->thread;
  const Span during = scene.finding.span.value_or(survey.span);
  for (const bool siblings : {false, true}) {
    const auto is_peer = [&](const auto& track) {
      const Thread& thread = track.thread;
      const bool related = siblings ? victim.parent > 1 && thread.parent == victim.parent
                                    : thread.process() == victim.process();
      return related && thread.serial != victim.serial && thread.priority == victim.priority &&
             demand(track, during) >= kLeastPeerShare * demand(*victims.front(), during);
    };
    for (const auto* track : by_weight(survey.states, is_peer)) peers.push_back(track->thread.party());
    if (!peers.empty()) break;
  }
  return peers;
}

bool is_same(const Party& a, const Party& b) { return a.kind == kThread ? a.tid == b.tid : a == b; }

}  // namespace

Role crowd_of(const std::vector<Role>& roles) {
  Role crowd{std::to_string(roles.size()), roles.front().part + "s"};
  crowd.parties.resize(roles.front().parties.size());
  for (const Role& role : roles) {
    for (std::size_t side = 0; side < role.parties.size(); ++side)
      std::ranges::copy(role.parties[side], std::back_inserter(crowd.parties[side]));
  }
  return crowd;
}

bool is_same_place(const Party& a, const Party& b) {
  constexpr std::uint64_t kPage = 4096;  // Address randomisation moves whole pages.
  return a.kind == b.kind && a.device == b.device &&
         a.address.value_or(0) % kPage == b.address.value_or(0) % kPage;
}

bool Role::has(std::size_t side, const Thread& thread, const Party& other) const {
  return std::ranges::any_of(parties[side], [&](const Party& party) {
    if (thread.serial != 0) return includes(party, thread);
    // An inducer knows a call site only by its function.
    if (party.kind == kSite && !party.address)
      return other.kind == kSite && short_name(other.name) == party.name;
    return is_same_place(party, other) &&
           (side > 0 || (party.address == other.address && party.pid == other.pid &&
                         party.local == other.local && party.remote == other.remote));
  });
}

std::vector<Role> cast(const Scene& scene, const std::vector<std::string>& of) {
  std::vector<Role> all;
  std::vector<Party> taken;
  for (const std::string& word : of) {
    const std::vector<Party> parties = word == "victims"    ? scene.finding.victims
                                       : word == "culprits" ? scene.finding.culprits
                                       : word == "peers"    ? peers_of(scene)
                                                            : std::vector<Party>{};
    std::vector<Role> roles;
    for (const Party& party : parties) {
      if (std::ranges::any_of(taken, [&](const Party& earlier) { return is_same(earlier, party); })) continue;
      taken.push_back(party);
      Role& role = roles.emplace_back(role_of(scene, word.substr(0, word.size() - 1), party));
      if (party.tid && std::ranges::count(parties, party.comm, &Party::comm) > 1)
        role.name += " " + std::to_string(*party.tid);
    }
    if (roles.size() > kMostNamed) roles = {crowd_of(roles)};
    std::ranges::move(roles, std::back_inserter(all));
  }
  return all;
}

}  // namespace patlab::report
