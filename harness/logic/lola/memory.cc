#include "logic/lola/memory.h"

#include <algorithm>

namespace patlab::logic::lola {

Instance* Memory::find(int stream, const Key& key) {
  if (key.empty()) return of_[stream].single;
  const auto found = of_[stream].by_key.find(key);
  return found == of_[stream].by_key.end() ? nullptr : &*found->second;
}

Instance& Memory::spawn(int stream, const Key& key) {
  std::list<Instance>& instances = of_[stream].instances;
  Instance& instance = *(of_[stream].by_key[key] = instances.emplace(instances.end()));
  instance.key = key;
  instance.born = cycle;
  instance.born_at = now;
  instance.windows.resize(streams_.all[stream].windows.size());
  if (key.empty()) of_[stream].single = &instance;
  return instance;
}

void Memory::close(int stream, const Key& key) {
  if (const auto closed = of_[stream].by_key.extract(key)) of_[stream].instances.erase(closed.mapped());
  of_[stream].single = nullptr;
}

void Memory::push(int index, Instance& instance, const Value& value, Nanos value_begin) {
  const Stream& stream = streams_.all[index];
  if (instance.history.size() < stream.history) {
    instance.history.push_back({value, now});
  } else {
    instance.history[stream.history == 1 ? 0 : instance.values % stream.history] = {value, now};
  }
  ++instance.values;
  instance.fresh = cycle;
  instance.begin = value_begin;
  for (std::size_t i = 0; i < stream.windows.size(); ++i) {
    const WindowShape& shape = stream.windows[i];
    const Nanos at = shape.discrete ? instance.values : now - origin;
    const Nanos end = shape.grain == 0 ? at : (at + shape.grain - 1) / shape.grain * shape.grain;
    instance.windows[i].add(shape.reducer, end, shape.grain != 0, cycle, value_begin, value,
                            at - shape.length);
  }
}

void Memory::read_for(const Instance* reader) {
  reader_ = reader;
  starved = unsure = false;
  begin = now;
  event = nullptr;
  for (std::size_t i = 0; reader != nullptr && i < reader->key.size(); ++i) variables[i] = reader->key[i];
}

void Memory::note(const Instance& instance, Nanos since) {
  begin = std::min(begin, since);
  if (!instance.event.empty() && (event == nullptr || instance.event.span.end > event->span.end))
    event = &instance.event;
}

Value Memory::unknown(const Node& access) {
  unsure = unsure || access.op == Op::kStream;
  return Value::unknown();
}

Value Memory::look_up(const Node& node) {
  if (node.op == Op::kInstances) return over_instances(node);
  OfStream& stream = of_[node.index];
  Instance* instance = stream.single;
  if (!node.operands.empty()) {
    Key key;
    for (const Expression& operand : node.operands) key.push_back(evaluate(*operand, *this));
    if (std::ranges::any_of(key, &Value::doubtful)) return unknown(node);
    instance = find(node.index, key);
  }
  const bool fresh = instance != nullptr && instance->fresh == cycle;
  const bool may_differ =
      instance == nullptr ? stream.unseen_spawns != kNever : instance->born_at < stream.unseen_closes;
  if (may_differ || (!fresh && now < stream.unseen_values &&
                     (node.op == Op::kStream || node.op == Op::kGet || node.op == Op::kFresh)))
    return unknown(node);
  switch (node.op) {
    case Op::kWindow: return window(node, instance);
    case Op::kHold: return past(node.index, instance, 0);
    case Op::kOffset: return past(node.index, instance, fresh ? node.memory : node.memory - 1);
    case Op::kFresh: return Value::boolean(fresh);
    default: break;
  }
  if (!fresh) {
    starved = starved || node.op == Op::kStream;
    return {};
  }
  note(*instance, instance->begin);
  const auto& history = instance->history;
  return history[history.size() == 1 ? 0 : (instance->values - 1) % history.size()].value;
}

Value Memory::past(int stream, const Instance* instance, std::int64_t back) {
  const Nanos unseen = std::max(of_[stream].unseen_values, of_[stream].unseen_spawns);
  if (instance == nullptr || back >= instance->values) return unseen == kNever ? Value() : Value::unknown();
  const Instance::Entry& entry = instance->history[(instance->values - 1 - back) % instance->history.size()];
  if (back == 0) note(*instance, now);
  return entry.time < unseen && !(back == 0 && instance->fresh == cycle) ? Value::unknown() : entry.value;
}

Value Memory::window(const Node& node, Instance* instance) {
  const WindowShape& shape = streams_.all[node.index].windows[node.memory];
  const bool local = shape.local && reader_ != nullptr;
  Window::Contents contents;
  if (instance != nullptr) {
    const Nanos at = shape.discrete ? instance->values : now - origin;
    contents =
        instance->windows[node.memory].contents(shape.reducer, at - shape.length, local ? reader_->born : 0);
    if (contents.reduction.count > 0) note(*instance, contents.begin);
  }
  const Nanos opened = local ? reader_->born_at : origin;
  const bool full = shape.discrete ? contents.reduction.count == shape.length : now - opened >= shape.length;
  const Nanos unseen = std::max(of_[node.index].unseen_values, of_[node.index].unseen_spawns);
  const Nanos from = !shape.discrete ? now - shape.length + 1 : full ? contents.begin : kNever;
  if (shape.exact && !full) return unseen == kNever ? Value() : Value::unknown();
  if (unseen <= from) return contents.reduction.result(shape.reducer);
  return shape.reducer == Reducer::kCount ? Value::at_least(contents.reduction.count) : Value::unknown();
}

Value Memory::over_instances(const Node& node) {
  const OfStream& stream = of_[node.index];
  if (stream.unseen_spawns != kNever || stream.unseen_closes != kNever) return Value::unknown();
  Reduction reduction;
  for (const Instance& instance : stream.instances) {
    if (node.narrowed && instance.fresh != cycle) continue;
    if (const Value value = past(node.index, &instance, 0); !value.none()) {
      if (value.doubtful()) return Value::unknown();
      reduction.add(node.reducer, value);
    }
  }
  return reduction.result(node.reducer);
}

}  // namespace patlab::logic::lola
