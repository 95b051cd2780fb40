// What a node's own code can do.
#pragma once

#include <concepts>
#include <heddle/sim/erase.hpp>
#include <iterator>
#include <string>
#include <vector>

namespace heddle::sim {

inline Duration now() { return detail::heddle_sim_now(); }
inline std::string_view name(Id node) { return detail::heddle_sim_name(node); }

/// Both bounds are included.
template <std::integral Number>
Number between(Number least, std::type_identity_t<Number> most) {
  return static_cast<Number>(detail::heddle_sim_between(static_cast<std::int64_t>(least),
                                                        static_cast<std::int64_t>(most), most < least));
}
inline Duration between(Duration least, Duration most) {
  return detail::heddle_sim_time_between({least, most});
}
inline bool chance(double probability) { return detail::heddle_sim_chance(probability); }

template <typename Container>
auto pick(const Container& choices) {
  return *std::next(std::begin(choices), between<std::ptrdiff_t>(0, std::ssize(choices) - 1));
}
template <typename T>
T pick(std::initializer_list<T> choices) {
  return pick<std::initializer_list<T>>(choices);
}

/// A node's storage that survives a crash. A write is durable at once.
class Disk {
 public:
  explicit Disk(Id node) : node_(node) {}

  template <typename T>
  void write(std::string_view key, const T& value) const {
    detail::heddle_sim_write(node_, key, detail::value(value));
  }
  void write(std::string_view key, const char* text) const { write(key, std::string(text)); }

  template <typename T>
  [[nodiscard]] T read(std::string_view key, T fallback = T()) const {
    const void* stored = detail::heddle_sim_read(node_, key, &detail::valueType<T>);
    if (stored == nullptr) return fallback;
    return *static_cast<const T*>(stored);
  }
  [[nodiscard]] std::string read(std::string_view key, const char* fallback) const {
    return read(key, std::string(fallback));
  }

  [[nodiscard]] Id node() const { return node_; }

 private:
  Id node_;
};

namespace detail {

inline std::vector<Id> list(const NodeClass* nodeClass, bool onlyUp, Id except = {}) {
  std::vector<Id> nodes;
  for (Id node; (node = heddle_sim_next(node, nodeClass, onlyUp)) != Id();) {
    if (node != except) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace detail

/// The base of a node that handles `Messages`, each with `on(message)` or `on(message, Id from)`.
template <typename... Messages>
struct Node {
  Disk disk{detail::heddle_sim_being_built()};

  /// Runs when the node first starts and after each restart.
  void start() {}

  [[nodiscard]] Id self() const { return disk.node(); }
  /// All other nodes, up or down.
  [[nodiscard]] std::vector<Id> peers() const { return detail::list(nullptr, false, self()); }
  template <typename T>
  [[nodiscard]] std::vector<Id> peers() const {
    return detail::list(&detail::nodeClass<T>, false, self());
  }

  template <typename Message>
  void send(Id to, const Message& message) const {
    detail::heddle_sim_send(self(), to, detail::value(message));
  }
  /// To every other node that handles this type.
  template <typename Message>
  void broadcast(const Message& message) const {
    detail::heddle_sim_broadcast(self(), detail::value(message));
  }

  template <std::invocable Callback>
  Timer after(Span delay, Callback callback) const {
    return detail::heddle_sim_set_timer(self(), delay, false, detail::callable(callback));
  }
  template <std::invocable Callback>
  Timer every(Span period, Callback callback) const {
    return detail::heddle_sim_set_timer(self(), period, true, detail::callable(callback));
  }
  void cancel(Timer timer) const { detail::heddle_sim_cancel(self(), timer); }

  /// Adds a line to the trace and to a counterexample's story.
  void log(std::string_view text) const { detail::heddle_sim_log(self(), text); }

  template <typename T>
  static constexpr std::array<detail::Handler, sizeof...(Messages) + 1> handlersOf() {
    return {{{&detail::valueType<Messages>, &detail::handle<T, Messages>}..., {nullptr, nullptr}}};
  }
};

}  // namespace heddle::sim
