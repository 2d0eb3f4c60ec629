#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "logic/lola/memory.h"

namespace patlab::logic::lola {
namespace {

constexpr std::int64_t kMostTicks = 100'000'000;  // Between two events.

// An instance's own clock, for its evals or its close.
struct Timer {
  int stream;
  Key key;
  std::uint64_t born;
  const Clause* clause;
};

Value typed(const Value& value, Type type) {
  if (!value.numeric() || type == Type::kAny) return value;
  if (type == Type::kBool) return Value::of(value.truth());
  return convert(type == Type::kFloat ? Op::kToFloat : Op::kToInteger, value);
}

class StreamMonitor final : public Monitor {
 public:
  StreamMonitor(const Streams& streams, Reporter& reporter)
      : streams_(streams), reporter_(reporter), memory_(streams) {}

  void start(Nanos origin) override {
    memory_.origin = memory_.now = origin;
    for (int index = 0; index < std::ssize(streams_.all); ++index) {
      const Stream& stream = streams_.all[index];
      if (!stream.spawn) memory_.spawn(index, {});
      for (const Clause* clause : clauses_of(stream)) {
        if (!clause->pacing.periodic()) continue;
        shortest_period_ = std::min(shortest_period_, clause->pacing.period);
        if (!clause->pacing.local) periods_.push_back(clause->pacing.period);
      }
    }
    plan_tick();
  }

  // An event comes before a clock's tick at the same moment.
  void step(const Step& step) override {
    if (next_tick_ < step.time) tick_until(step.time - 1);
    std::uint64_t present = 0;
    memory_.now = step.time;
    ++memory_.cycle;
    step_ = &step;
    for (const int input : step.present) {
      const Stream& stream = streams_.all[input];
      const Value& value = step.values[input];
      if (value.none()) continue;
      present |= bit_of(input);
      Instance& instance = *memory_[input].single;
      const bool as_declared = stream.type == Type::kInteger && value.kind() == Value::Kind::kInteger;
      memory_.push(input, instance, as_declared ? value : typed(value, stream.type), step.begin);
      if (stream.keeps_event) instance.event = Snapshot(step);
    }
    run(streams_.by_event, [&](const Clause& clause) { return clause.pacing.fits(present); });
    step_ = nullptr;
  }

  void miss(Span span, const std::vector<bool>& names) override {
    if (next_tick_ < span.begin) tick_until(span.begin - 1);
    std::uint64_t missing = 0;
    for (int input = 0; input < std::ssize(names); ++input) {
      if (!names[input]) continue;
      missing |= bit_of(input);
      raise(memory_[input].unseen_values, after(span));
    }
    for (const int index : streams_.by_event) {
      const Stream& stream = streams_.all[index];
      for (const Clause* clause : clauses_of(stream)) {
        if (clause->pacing.fits(missing)) doubt(index, *clause, after(span));
      }
    }
  }

  void finish(Nanos end, bool open) override {
    if (next_tick_ <= end) tick_until(end);
    reporter_.undecided = open;
  }

 private:
  static void raise(Nanos& limit, Nanos to) { limit = std::max(limit, to); }

  // The clause may have had effect, unseen, before that time.
  void doubt(int index, const Clause& clause, Nanos until) {
    const Stream& stream = streams_.all[index];
    Memory::OfStream& state = memory_[index];
    const bool spawns = stream.spawn && &clause == &*stream.spawn;
    const bool closes = stream.close && &clause == &*stream.close;
    raise(spawns ? state.unseen_spawns : closes ? state.unseen_closes : state.unseen_values, until);
    // An instance that is older than it seems has another clock, and fuller windows.
    if (spawns && (stream.evals[0].pacing.local || (stream.close && stream.close->pacing.local) ||
                   reads_local_window(stream)))
      state.unseen_closes = kForever;
    if (closes && stream.spawn) raise(state.unseen_spawns, until);
    if (stream.kind == Stream::Kind::kTrigger) reporter_.in_doubt = true;
  }

  bool reads_local_window(const Stream& stream) const {
    const std::function<bool(const Expression&)> reads = [&](const Expression& node) {
      return node && ((node->op == Op::kWindow && streams_.all[node->index].windows[node->memory].local) ||
                      std::ranges::any_of(node->operands, reads));
    };
    return std::ranges::any_of(clauses_of(stream), [&](const Clause* clause) {
      return reads(clause->when) || std::ranges::any_of(clause->with, reads);
    });
  }

  void plan_tick() {
    next_tick_ = timers_.empty() ? kForever : timers_.begin()->first;
    for (const Nanos period : periods_)
      next_tick_ = std::min(next_tick_, memory_.origin + (ticked_ / period + 1) * period);
  }

  void tick_until(Nanos last) {
    if ((!periods_.empty() || !timers_.empty()) && (last - next_tick_) / shortest_period_ > kMostTicks) {
      reporter_.spec.reject(
          {}, fmt::format("a clock would tick more than {} times before the next event, at {}", kMostTicks,
                          format_timestamp(last)));
    }
    while (next_tick_ <= last) {
      memory_.now = next_tick_;
      ticked_ = memory_.now - memory_.origin;
      ++memory_.cycle;
      for (; !timers_.empty() && timers_.begin()->first == memory_.now; timers_.erase(timers_.begin())) {
        const Timer& timer = timers_.begin()->second;
        const Instance* instance = memory_.find(timer.stream, timer.key);
        if (instance == nullptr || instance->born != timer.born) continue;
        due_.push_back(timer);
        timers_.emplace(memory_.now + timer.clause->pacing.period, timer);
      }
      run(streams_.by_clock, [&](const Clause& clause) {
        return clause.pacing.periodic() && (clause.pacing.local || ticked_ % clause.pacing.period == 0);
      });
      due_.clear();
      plan_tick();
    }
  }

  void run(const std::vector<int>& order, auto is_due) {
    for (const int index : order) {
      const Stream& stream = streams_.all[index];
      if (stream.spawn && is_due(*stream.spawn)) spawn(index, *stream.spawn);
      for (const Clause& clause : stream.evals) {
        if (is_due(clause))
          for_instances(index, clause, [&](Instance& instance) { eval(index, clause, instance); });
      }
    }
    for (const int index : order) {
      const std::optional<Clause>& close = streams_.all[index].close;
      if (!close || !is_due(*close)) continue;
      for_instances(index, *close, [&](Instance& instance) {
        if (condition(index, *close, &instance)) closing_.emplace_back(index, instance.key);
      });
    }
    for (const auto& [index, key] : closing_) memory_.close(index, key);
    closing_.clear();
  }

  void for_instances(int index, const Clause& clause, auto visit) {
    Memory::OfStream& stream = memory_[index];
    if (clause.pacing.local) {
      for (const Timer& timer : due_) {
        if (timer.stream == index &&
            (timer.clause == &clause || (is_eval(index, clause) && is_eval(index, *timer.clause))))
          visit(*memory_.find(index, timer.key));
      }
      return;
    }
    if (stream.single != nullptr) return visit(*stream.single);
    if (!clause.only.empty()) {
      const Key key = values_of(clause.only);
      if (std::ranges::none_of(key, &Value::doubtful)) {
        if (Instance* instance = memory_.find(index, key)) visit(*instance);
        return;
      }
    }
    for (Instance& instance : stream.instances) visit(instance);
  }

  bool is_eval(int index, const Clause& clause) const {
    const std::optional<Clause>& close = streams_.all[index].close;
    return !close || &clause != &*close;
  }

  Key values_of(const std::vector<Expression>& expressions) {
    memory_.read_for(nullptr);
    Key key;
    for (const Expression& expression : expressions) key.push_back(evaluate(*expression, memory_));
    return key;
  }

  bool condition(int index, const Clause& clause, const Instance* instance) {
    memory_.read_for(instance);
    const Truth truth = clause.when ? holds(*clause.when, memory_) : Truth::kTrue;
    if (memory_.starved) return false;
    const bool open = truth == Truth::kUnknown || (truth == Truth::kTrue && memory_.unsure);
    if (open) doubt(index, clause, memory_.now + 1);
    return truth == Truth::kTrue && !open;
  }

  void spawn(int index, const Clause& clause) {
    if (!condition(index, clause, nullptr)) return;
    const Key key = values_of(clause.with);
    if (memory_.starved || std::ranges::any_of(key, &Value::none)) return;
    if (memory_.unsure || std::ranges::any_of(key, &Value::doubtful))
      return doubt(index, clause, memory_.now + 1);
    if (memory_.find(index, key) != nullptr) return;
    memory_.spawn(index, key);
    const Stream& stream = streams_.all[index];
    for (const Clause* timed : {stream.evals.data(), stream.close ? &*stream.close : nullptr}) {
      if (timed == nullptr || !timed->pacing.local) continue;
      timers_.emplace(memory_.now + timed->pacing.period, Timer{index, key, memory_.cycle, timed});
      next_tick_ = std::min(next_tick_, timers_.begin()->first);
    }
  }

  void eval(int index, const Clause& clause, Instance& instance) {
    if (instance.fresh == memory_.cycle || !condition(index, clause, &instance)) return;
    const Stream& stream = streams_.all[index];
    Value value = evaluate(*clause.with[0], memory_);
    if (memory_.starved || value.none()) return;
    if (memory_.unsure) return doubt(index, clause, memory_.now + 1);
    if (stream.kind == Stream::Kind::kTrigger) {
      instance.fresh = memory_.cycle;
      if (instance.born_at < memory_[index].unseen_closes) return doubt(index, clause, memory_.now + 1);
      if (reporter_.count(1)) report(stream, clause, instance, value);
      return;
    }
    // An earlier clause may have given the value instead.
    if (memory_.now < memory_[index].unseen_values && &clause != stream.evals.data())
      value = Value::unknown();
    memory_.push(index, instance, typed(value, stream.type), memory_.begin);
    if (stream.keeps_event) instance.event = cause();
  }

  Snapshot cause() const {
    return step_ != nullptr ? Snapshot(*step_) : memory_.event != nullptr ? *memory_.event : Snapshot();
  }

  void report(const Stream& stream, const Clause& clause, const Instance& instance, const Value& message) {
    Violation violation{.span = {memory_.begin, memory_.now}, .message = message.to_string()};
    std::vector<Snapshot> proof{cause()};
    for (std::size_t i = 0; i < instance.key.size(); ++i)
      violation.bind(stream.parameters[i], instance.key[i]);
    if (clause.when) show_reads(*clause.when, violation);
    for (const int index : streams_.shown) {
      const Instance* shown =
          memory_.find(index, streams_.all[index].parameters.empty() ? Key() : instance.key);
      if (shown == nullptr || shown->values == 0) continue;
      violation.bind(streams_.all[index].name,
                     shown->history[(shown->values - 1) % shown->history.size()].value);
    }
    reporter_.add(std::move(violation), std::move(proof));
  }

  void show_reads(const Node& node, Violation& violation) {
    if (!node.label.empty()) return violation.bind(node.label, evaluate(node, memory_));
    for (const Expression& operand : node.operands) show_reads(*operand, violation);
  }

  const Streams& streams_;
  Reporter& reporter_;
  Memory memory_;
  const Step* step_ = nullptr;
  std::vector<Nanos> periods_;  // Of the clocks that start with the trace.
  Nanos shortest_period_ = kForever;
  Nanos ticked_ = 0;  // From the origin.
  Nanos next_tick_ = kForever;
  std::multimap<Nanos, Timer> timers_;
  std::vector<Timer> due_;
  std::vector<std::pair<int, Key>> closing_;
};

}  // namespace

std::unique_ptr<Monitor> Streams::monitor(Reporter& reporter) const {
  return std::make_unique<StreamMonitor>(*this, reporter);
}

}  // namespace patlab::logic::lola
