#include "model/futexes.h"

#include <linux/futex.h>

#include <array>
#include <cstring>
#include <utility>

namespace patlab::model {
namespace {

// The mutexes of glibc, Rust and Go sleep while their word is 2, "taken, with waiters".
bool waits_for_lock(std::uint64_t operation, std::uint64_t value) {
  constexpr std::uint32_t kTakenWithWaiters = 2;
  const int command = static_cast<int>(operation) & FUTEX_CMD_MASK;
  if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2) return true;
  return (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
         static_cast<std::uint32_t>(value) == kTakenWithWaiters;
}

}  // namespace

Futexes::Futexes(Model& model) : calls_(model, {"futex"}), coverage_(calls_.coverage()) {
  if (!coverage_.available()) return;
  Threads& threads = model.use<Threads>();
  using Arguments = std::array<std::uint64_t, 3>;
  const auto note = [this](const Thread* thread, const Arguments& words) {
    if (thread != nullptr) awaited_[*thread] = waits_for_lock(words[1], words[2]) ? words[0] : 0;
  };
  const auto on_named = [note](const trace::Event& event, const Thread* thread) {
    const auto word = [&](int i) { return static_cast<std::uint64_t>(event[i].integer); };
    note(thread, {word(0), word(1), word(2)});
  };
  const auto on_raw = [note](const trace::Event& event, const Thread* thread) {
    Arguments words{};
    if (event[0].bytes().size() >= sizeof words) std::memcpy(words.data(), event[0].data, sizeof words);
    note(thread, words);
  };
  const auto& types = model.trace().types();
  Coverage arguments{.missing = "the arguments of futex were not recorded"};
  for (trace::TypeId id = 0; id < types.size(); ++id) {
    const std::string& name = types[id].name;
    if (name.ends_with("_futex") && types[id].find("val") >= 0 && name.find("exit") == std::string::npos)
      arguments = arguments | threads.bind(id, {"uaddr", "op", "val"}, on_named);
    if (name.ends_with("sys_enter")) arguments = arguments | threads.bind(id, {"args"}, on_raw);
  }
  coverage_ = coverage_ & arguments;
  calls_.returned.connect([this](const Syscall& call) {
    if (const std::uint64_t address = std::exchange(awaited_[call.thread], 0); address != 0)
      waited({{call.thread.pid, address}, call.thread, call.span, call.result == 0});
  });
}

}  // namespace patlab::model
