// History variables: what nodes write down for the rules, and can't read themselves.
#pragma once

#include <concepts>
#include <heddle/sim/erase.hpp>

namespace heddle::sim {

/// It belongs to the test, as a global or a local of the body, and so outlives crashes.
template <std::copy_constructible T>
class History {
 public:
  explicit History(const T& initial = T()) {
    const std::size_t mark = detail::heddle_sim_mark_heap();
    value_ = new T(initial);
    detail::heddle_sim_add_history(this, value_, mark, detail::witnessOf<T>());
  }
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History() {
    detail::heddle_sim_remove_history(this);
    delete value_;
  }

  /// Calls `change(T&)`, which may read what its caller may, and write only the history and its own locals.
  template <std::invocable<T&> Change>
  void update(Change change) {
    // An exception would tell the node something of the history.
    auto apply = [&]() noexcept { change(*value_); };
    detail::heddle_sim_update_history(detail::callable(apply));
  }

  /// For the body, rules and observers.
  const T& operator*() const {
    detail::heddle_sim_read_history();
    return *value_;
  }
  const T* operator->() const { return std::addressof(**this); }

 private:
  T* value_;
};

}  // namespace heddle::sim
