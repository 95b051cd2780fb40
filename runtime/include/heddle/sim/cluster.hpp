// What a test's body can do with its nodes.
#pragma once

#include <heddle/sim/node.hpp>

namespace heddle::sim {

/// A node's address, through which the test and its rules also reach its fields while it is up.
template <typename T>
struct Handle : Id {
  T* operator->() const { return static_cast<T*>(detail::heddle_sim_object(*this)); }
  T& operator*() const { return *operator->(); }

  const T* node = nullptr;  ///< Lets a report name the fields.
};

/// The nodes of one class that are up.
template <typename T>
class Running {
 public:
  struct Iterator {
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    T& operator*() const { return *static_cast<T*>(detail::heddle_sim_object(node)); }
    Iterator& operator++() {
      node = detail::heddle_sim_next(node, &detail::nodeClass<T>, true);
      return *this;
    }
    Iterator operator++(int) { return std::exchange(*this, ++Iterator(*this)); }
    bool operator==(const Iterator& other) const { return node.index == other.node.index; }

    Id node;
  };

  [[nodiscard]] Iterator begin() const { return ++end(); }
  [[nodiscard]] Iterator end() const { return {}; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(std::distance(begin(), end())); }
};

/// The simulated world. A test makes one, before any rule or choice.
class Cluster {
 public:
  explicit Cluster(const Options& options = {}) { detail::heddle_sim_begin(&options); }
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster() { detail::heddle_sim_end(); }

  /// The arguments are kept for restarts. They go to a constructor, or else to the first fields.
  template <typename T, typename... Arguments>
  Handle<T> add(std::string_view name, Arguments... arguments) {
    auto build = [... arguments = std::move(arguments)](void* storage) {
      if constexpr (sizeof...(Arguments) == 0 || !std::is_aggregate_v<T>) {
        new (storage) T(arguments...);
      } else {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
        new (storage) T{{}, arguments...};
#pragma GCC diagnostic pop
      }
    };
    const Id id = detail::heddle_sim_add(name, &detail::nodeClass<T>, detail::callable<void*>(build));
    return {id, static_cast<T*>(detail::heddle_sim_object(id))};
  }

  /// Named `prefix0`, `prefix1` and so on.
  template <typename T, typename... Arguments>
  std::vector<Handle<T>> addMany(std::string_view prefix, int count, const Arguments&... arguments) {
    std::vector<Handle<T>> added;
    for (int index = 0; index < count; ++index) {
      added.push_back(add<T>(std::string(prefix) + std::to_string(index), arguments...));
    }
    return added;
  }

  /// Takes steps until that moment or the stop time, or until nothing is left to do.
  void run(Duration until = forever) { detail::heddle_sim_run(until); }

  /// Schedules a piece of the test's body.
  template <std::invocable Action>
  void at(Duration time, Action action) {
    detail::heddle_sim_at(time, detail::callable(action));
  }

  /// Calls `observer(const Event&)` for each line of a timed run's trace. It may only read.
  template <std::invocable<const Event&> Observer>
  void observe(Observer observer) {
    auto forward = [observer = std::move(observer)](const Event* event) mutable { observer(*event); };
    detail::heddle_sim_observe(detail::callable<const Event*>(forward));
  }

  /// A message from outside the network: it has no latency, and is never dropped or duplicated.
  template <typename Message>
  void inject(Id to, const Message& message) {
    detail::heddle_sim_inject(to, detail::value(message));
  }

  void crash(Id node) { detail::heddle_sim_crash(node); }
  void restart(Id node) { detail::heddle_sim_restart(node); }

  /// Replaces any partition in force. The nodes that no side lists form one more side.
  void partition(const std::vector<std::vector<Id>>& sides) {
    std::vector<Id> flat;
    for (const std::vector<Id>& side : sides) {
      flat.insert(flat.end(), side.begin(), side.end());
      flat.emplace_back();
    }
    detail::heddle_sim_partition(flat.data(), flat.size());
  }
  void heal() { detail::heddle_sim_heal(); }

  template <typename Message>
  void dropNext(Id from, Id to) {
    detail::heddle_sim_drop_next(from, to, &detail::valueType<Message>);
  }
  void setNetwork(const Network& network) { detail::heddle_sim_set_network(&network); }

  [[nodiscard]] std::vector<Id> nodes() const { return detail::list(nullptr, false); }
  [[nodiscard]] std::vector<Id> running() const { return detail::list(nullptr, true); }
  template <typename T>
  [[nodiscard]] Running<T> running() const {
    return {};
  }
  [[nodiscard]] bool isUp(Id node) const { return detail::heddle_sim_is_up(node); }
  /// Of a node that is up or down.
  [[nodiscard]] Disk disk(Id node) const { return Disk(node); }
};

}  // namespace heddle::sim
