#include "report/html/cast.h"

#include <fmt/core.h>

#include <algorithm>

namespace patlab::report {
namespace {

using analysis::Survey;
using model::Thread;
using enum Party::Kind;

// More threads than this in one part become one role.
constexpr std::size_t kMostNamed = 4;
// Of the busiest member's weight. Less is a main thread that only waits for the others.
constexpr double kLeastPeerShare = 0.1;

bool includes(const Party& party, const Thread& thread) {
  if (party.kind == kThread) return party.tid == thread.tid;
  return party.kind == kProcess && (party.pid == thread.process() || party.pid == thread.parent);
}

auto members(const Survey& survey, const Party& party) {
  return by_weight(survey.states, [&](const auto& track) { return includes(party, track.thread); });
}

std::vector<const Thread*> namesakes(const Survey& survey, const Thread& thread) {
  std::vector<const Thread*> found;
  for (const auto* track :
       by_weight(survey.states, [&](const auto& t) { return t.thread.comm() == thread.comm(); }))
    found.push_back(&track->thread);
  return found;
}

std::optional<Party> counterpart(const Party& party, const Survey& own, const Survey& twin) {
  if (party.kind != kThread && party.kind != kProcess) return party;
  const auto tracks = members(own, party);
  if (tracks.empty()) return std::nullopt;
  const Thread& thread = tracks.front()->thread;
  const auto here = namesakes(own, thread), there = namesakes(twin, thread);
  const auto rank = static_cast<std::size_t>(std::ranges::find(here, &thread) - here.begin());
  if (rank >= there.size()) return std::nullopt;
  if (party.kind == kThread) return there[rank]->party();
  return process_party(party.pid == thread.process() ? there[rank]->process() : there[rank]->parent);
}

Role role_of(const Scene& scene, std::string part, const Party& party) {
  const Survey& own = scene.sides.front().survey;
  Role role{std::move(part), party.comm.empty() ? party.name : party.comm};
  if (role.name.empty()) role.name = party.kind == kSocket ? "connection" : describe(party);
  if (const auto tracks = members(own, party); !tracks.empty())
    role.priority = tracks.front()->thread.priority;
  role.parties = {{party}};
  for (std::size_t side = 1; side < scene.sides.size(); ++side) {
    role.parties.emplace_back();
    if (const auto other = counterpart(party, own, scene.sides[side].survey))
      role.parties.back().push_back(*other);
  }
  return role;
}

std::vector<Party> peers_of(const Scene& scene) {
  std::vector<Party> peers;
  if (scene.finding.victims.empty() || !scene.finding.victims.front().pid) return peers;
  const auto tracks = members(scene.sides.front().survey, process_party(*scene.finding.victims.front().pid));
  for (const auto* track : tracks) {
    if (track->weight >= kLeastPeerShare * tracks.front()->weight) peers.push_back(track->thread.party());
  }
  return peers;
}

Role crowd_of(const std::vector<Role>& roles) {
  Role crowd{roles.front().part + "s", fmt::format("{} of them", roles.size())};
  crowd.parties.resize(roles.front().parties.size());
  for (const Role& role : roles) {
    for (std::size_t side = 0; side < role.parties.size(); ++side)
      std::ranges::copy(role.parties[side], std::back_inserter(crowd.parties[side]));
  }
  return crowd;
}

bool is_same(const Party& a, const Party& b) { return a.kind == kThread ? a.tid == b.tid : a == b; }

}  // namespace

bool is_same_place(const Party& a, const Party& b) {
  constexpr std::uint64_t kPage = 4096;  // Address randomisation moves whole pages.
  return a.kind == b.kind && a.device == b.device &&
         a.address.value_or(0) % kPage == b.address.value_or(0) % kPage;
}

bool Role::has(std::size_t side, const Thread& thread, const Party& other) const {
  return std::ranges::any_of(parties[side], [&](const Party& party) {
    if (thread.serial != 0) return includes(party, thread);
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
      roles.push_back(role_of(scene, word.substr(0, word.size() - 1), party));
    }
    if (roles.size() > kMostNamed) roles = {crowd_of(roles)};
    std::ranges::move(roles, std::back_inserter(all));
  }
  return all;
}

}  // namespace patlab::report
