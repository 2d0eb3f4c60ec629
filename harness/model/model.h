#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <string_view>
#include <typeindex>
#include <vector>

#include "model/coverage.h"
#include "model/probe.h"
#include "model/signal.h"
#include "trace/trace.h"

namespace patlab::model {

// One pass over a trace. Families of facts bind the events that they need; nothing else is decoded.
class Model final : private trace::Sink {
 public:
  // Field names, in the order in which the handler indexes the event. "a|b" takes the first that the event
  // has, and a trailing '?' gives zero where it has none.
  using Fields = std::vector<std::string_view>;
  using Handler = std::function<void(const trace::Event&)>;

  explicit Model(const trace::Trace& trace);

  // The one instance of a family, made on first use by Family(Model&). It sees each event after the families
  // that its constructor uses.
  template <class Family>
  Family& use() {
    for (const auto& [type, family] : families_) {
      if (type == typeid(Family)) return *static_cast<Family*>(family.get());
    }
    auto family = std::make_shared<Family>(*this);
    families_.emplace_back(typeid(Family), family);
    return *family;
  }

  // Binds a tracepoint or a user-space event. Where several tracers recorded it, only the preferred one
  // counts.
  Coverage bind(const Probe& probe, const Fields& fields, const Handler& handler);
  // Binds one type, for events that no single name describes.
  Coverage bind(trace::TypeId type, const Fields& fields, const Handler& handler);
  // The source that bind() takes the probe from, or null.
  const trace::Source* source_of(const Probe& probe) const;

  // Facts that last, such as who is on a CPU, need the events before --begin. What is bound while a FromStart
  // lives gets those too.
  class FromStart {
   public:
    explicit FromStart(Model& model) : model_(model) { model_.binds_from_start_ = true; }
    FromStart(const FromStart&) = delete;
    FromStart& operator=(const FromStart&) = delete;
    ~FromStart() { model_.binds_from_start_ = false; }

   private:
    Model& model_;
  };
  // Until --begin these signals, like `losses`, reach only those who used connect_from_start().
  void hush_until_begin(auto&... signals) {
    switch_audiences_.emplace_back([&signals...] { (signals.switch_audience(), ...); });
  }

  // Cuts the trace into windows and hands each over before the first event after it. Windows without a bound
  // event come as one long span, and the last is cut short by the end of the trace.
  void every(Nanos period, std::function<void(Span)> on_window);

  Signal<trace::Loss> losses;
  Signal<Nanos> begin;  // At --begin, if anything came before it.
  Signal<Span> end;     // After the last event and window, with the span of the whole trace.

  const trace::Trace& trace() const { return trace_; }
  trace::ReadSummary run();

 private:
  struct Binding {
    std::size_t first_value;
    Handler handler;
    bool from_start;
  };
  struct Windows {
    Nanos period;
    std::function<void(Span)> on_window;
    Nanos begin = 0;
  };

  std::vector<trace::TypeId> types_of(const Probe& probe) const;
  void close_windows(Nanos now);
  void on_events(std::span<const trace::Event> events) override;
  void on_loss(const trace::Loss& loss) override { losses(loss); }
  void on_earlier_events(std::span<const trace::Event> events) override;
  void on_earlier_loss(const trace::Loss& loss) override;
  void on_window_begin(Nanos time) override;
  void hush(bool hushed);

  static constexpr Nanos kBeforeFirstEvent = std::numeric_limits<Nanos>::min();

  const trace::Trace& trace_;
  std::vector<std::pair<std::type_index, std::shared_ptr<void>>> families_;
  std::vector<std::vector<int>> selected_;      // By type.
  std::vector<std::vector<Binding>> bindings_;  // By type.
  std::vector<int> first_texts_;                // By type: the first value that is no number, or -1.
  std::vector<Windows> windows_;
  Nanos next_window_end_ = kBeforeFirstEvent;
  std::vector<std::function<void()>> switch_audiences_;
  bool binds_from_start_ = false;
  bool hushed_ = false;
};

}  // namespace patlab::model
