// Hand-written schedules, with the interface of the DeterministicConcurrency library. See docs/scheduler.md.
#pragma once

#include <heddle/abi.h>
#include <heddle/scheduler_abi.h>
#include <sched.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <tuple>
#include <type_traits>
#include <utility>

// NOLINTBEGIN(readability-identifier-naming): the names are the original library's.
namespace DeterministicConcurrency {

enum class thread_status_t { RUNNING, WAITING, NOT_STARTED, FINISHED, WAITING_EXTERNAL };

/// Each thread function takes a pointer to one as its first argument.
class thread_context {
 public:
  /// Ends the thread's turn. After `joinAll()` it is only a switch point.
  void switchContext() { heddle_switch_context(); }

  template <typename Lockable, typename... Arguments>
  void lock(Lockable* lockable, Arguments&&... arguments) {
    lockable->lock(std::forward<Arguments>(arguments)...);
  }

  template <typename Lockable, typename... Arguments>
  void lock_shared(Lockable* lockable, Arguments&&... arguments) {
    lockable->lock_shared(std::forward<Arguments>(arguments)...);
  }
};

/// A callable and its further arguments, which a scheduler runs as one of its threads.
class DeterministicThread {
 public:
  template <typename Function, typename... Arguments>
  explicit DeterministicThread(thread_context* context, Function&& function, Arguments&&... arguments)
      : DeterministicThread(new Bound<Stored<Function>, thread_context*, Stored<Arguments>...>(
            std::forward<Function>(function), context, std::forward<Arguments>(arguments)...)) {}

 private:
  template <std::size_t>
  friend class UserControlledScheduler;

  /// A copy, or a reference for a `std::ref`.
  template <typename Given>
  using Stored = std::tuple_element_t<0, decltype(std::make_tuple(std::declval<Given>()))>;

  template <typename... Parts>
  struct Bound {
    template <typename... Given>
    explicit Bound(Given&&... given) : parts(std::forward<Given>(given)...) {}

    // As with std::thread, the arguments are destroyed by the thread that they were for.
    static void run(void* bound) {
      const std::unique_ptr<Bound> own(static_cast<Bound*>(bound));
      std::apply(
          [](Parts&... each) {
            static_assert(std::is_invocable_v<Parts...>,
                          "a thread's function takes a thread_context* and copies of the further arguments; "
                          "pass a reference with std::ref");
            std::invoke(std::forward<Parts>(each)...);
          },
          own->parts);
    }
    static void discard(void* bound) { delete static_cast<Bound*>(bound); }

    std::tuple<Parts...> parts;
  };

  template <typename... Parts>
  explicit DeterministicThread(Bound<Parts...>* bound)
      : run_(&Bound<Parts...>::run), call_(bound, &Bound<Parts...>::discard) {}

  // The running thread never touches this object, so that a report shows only the test's own accesses.
  void (*run_)(void*);
  std::unique_ptr<void, void (*)(void*)> call_;
};

namespace detail {

struct Length {
  long long count;
  int flags;
};
struct Step {
  long long number;
};
struct Unordered {};

template <typename... Types>
using IfIndices = std::enable_if_t<((std::is_enum_v<Types> || std::is_convertible_v<Types, long long>)&&...)>;

template <typename Lockable>
inline constexpr bool kIsLibraryLock =
    std::is_same_v<Lockable, std::mutex> || std::is_same_v<Lockable, std::recursive_mutex> ||
    std::is_same_v<Lockable, std::timed_mutex> || std::is_same_v<Lockable, std::recursive_timed_mutex> ||
    std::is_same_v<Lockable, std::shared_mutex> || std::is_same_v<Lockable, std::shared_timed_mutex>;

}  // namespace detail

/// A turn of so many steps, through any `switchContext()`.
inline detail::Length steps(long long count) { return {count, HEDDLE_TURN_COUNTED}; }
/// The same, with each plain read or write beginning a step too.
inline detail::Length accesses(long long count) {
  return {count, HEDDLE_TURN_COUNTED | HEDDLE_TURN_OF_ACCESSES};
}
/// A step of the next turn, from 1.
inline detail::Step step(long long number) { return {number}; }
/// A turn whose end orders nothing before the scheduler, so that it hides no race and no stale read.
inline constexpr detail::Unordered unordered;

template <std::size_t N>
class UserControlledScheduler {
 public:
  /// Each tuple holds a callable and its further arguments.
  template <typename... Tuples, typename = std::enable_if_t<sizeof...(Tuples) == N>>
  UserControlledScheduler(
      Tuples&&... tuples)  // NOLINT(*-explicit-constructor, *-forwarding-reference-overload)
      : UserControlledScheduler(std::make_index_sequence<N>(), Tag(), std::forward<Tuples>(tuples)...) {
    for (std::size_t index = 0; index < N; ++index) {
      heddle_scheduler_set_body(handle_, static_cast<long long>(index), threads_[index].run_,
                                threads_[index].call_.get());
    }
  }
  UserControlledScheduler(const UserControlledScheduler&) = delete;
  UserControlledScheduler& operator=(const UserControlledScheduler&) = delete;
  ~UserControlledScheduler() {
    heddle_scheduler_destroy(handle_);
    for (std::size_t index = 0; index < N; ++index) {
      if (heddle_scheduler_has_run(handle_, static_cast<long long>(index)) != 0) {
        static_cast<void>(threads_[index].call_.release());
      }
    }
  }

  /// Runs each in turn until it switches back, ends or blocks.
  template <typename... Indices, typename = detail::IfIndices<Indices...>>
  void switchContextTo(Indices... indices) {
    (heddle_scheduler_turn(handle_, static_cast<long long>(indices), 0, 0), ...);
  }
  void switchContextTo(long long index, detail::Length length) {
    heddle_scheduler_turn(handle_, index, length.count, length.flags);
  }
  void switchContextTo(long long index, detail::Unordered) {
    heddle_scheduler_turn(handle_, index, 0, HEDDLE_TURN_UNORDERED);
  }
  void switchContextTo(long long index, detail::Length length, detail::Unordered) {
    heddle_scheduler_turn(handle_, index, length.count, length.flags | HEDDLE_TURN_UNORDERED);
  }
  void switchContextAll() {
    for (std::size_t index = 0; index < N; ++index) switchContextTo(index);
  }

  /// Lets threads go without waiting. One that blocks resumes by itself.
  template <typename... Indices>
  void proceed(Indices... indices) {
    (heddle_scheduler_proceed(handle_, static_cast<long long>(indices)), ...);
  }
  /// Until none of them is `RUNNING`.
  template <typename... Indices>
  void wait(Indices... indices) {
    (heddle_scheduler_wait(handle_, static_cast<long long>(indices)), ...);
  }

  template <thread_status_t Status, typename... Indices>
  void waitUntilAllThreadStatus(Indices... indices) {
    (heddle_scheduler_await(handle_, static_cast<long long>(indices), static_cast<int>(Status)), ...);
  }
  /// Returns the index of one that has the status.
  template <thread_status_t Status, typename... Indices>
  std::size_t waitUntilOneThreadStatus(Indices... indices) {
    static_assert(sizeof...(Indices) > 0, "name at least one thread to wait for");
    const std::array<long long, sizeof...(Indices)> all{static_cast<long long>(indices)...};
    return static_cast<std::size_t>(
        heddle_scheduler_await_one(handle_, all.data(), all.size(), static_cast<int>(Status)));
  }
  /// A lockable of the user's own needs `try_lock()`.
  template <typename Lockable>
  void waitUntilLocked(Lockable* lockable) {
    if constexpr (detail::kIsLibraryLock<Lockable>) {
      heddle_scheduler_await_locked(handle_, lockable);
    } else {
      heddle_scheduler_set_waiting(handle_, 1);
      for (; lockable->try_lock(); sched_yield()) lockable->unlock();
      heddle_scheduler_set_waiting(handle_, 0);
    }
  }
  template <typename Index>
  thread_status_t getThreadStatus(Index index) {
    return static_cast<thread_status_t>(heddle_scheduler_status(handle_, static_cast<long long>(index)));
  }

  /// Waits for them to finish, and does not let them go.
  template <typename... Indices>
  void joinOn(Indices... indices) {
    (heddle_scheduler_join(handle_, static_cast<long long>(indices)), ...);
  }
  /// Releases all unfinished threads at once, and waits for them.
  void joinAll() { heddle_scheduler_join_all(handle_); }

  // A script's decisions about the next turn; see docs/scripts.md. Under explorer all are explored instead.
  void choose(long long value) { heddle_scheduler_decide(handle_, "choose", -1, value); }
  void wake(long long index) { heddle_scheduler_wake(handle_, index); }
  void readStale(detail::Step at, long long age) {
    heddle_scheduler_decide(handle_, "readStale", at.number, age);
  }
  void storeBehind(detail::Step at, long long writes) {
    heddle_scheduler_decide(handle_, "storeBehind", at.number, writes);
  }
  void timeOut(detail::Step at) { heddle_scheduler_decide(handle_, "timeOut", at.number, -1); }
  void spurious(detail::Step at) { heddle_scheduler_decide(handle_, "spurious", at.number, -1); }

 private:
  struct Tag {};

  template <std::size_t... Index, typename... Tuples>
  UserControlledScheduler(std::index_sequence<Index...>, Tag, Tuples&&... tuples)
      : threads_{bind(&contexts_[Index], std::forward<Tuples>(tuples),
                      std::make_index_sequence<std::tuple_size_v<std::decay_t<Tuples>>>())...} {}

  template <typename Tuple, std::size_t... Part>
  static DeterministicThread bind(thread_context* context, Tuple&& tuple, std::index_sequence<Part...>) {
    return DeterministicThread(context, part<Part>(std::forward<Tuple>(tuple))...);
  }

  /// A reference in the tuple stays a reference.
  template <std::size_t Part, typename Tuple>
  static decltype(auto) part(Tuple&& tuple) {
    if constexpr (std::is_lvalue_reference_v<std::tuple_element_t<Part, std::decay_t<Tuple>>>) {
      return std::ref(std::get<Part>(tuple));
    } else {
      return std::get<Part>(std::forward<Tuple>(tuple));
    }
  }

  void* handle_ = heddle_scheduler_create(N);
  std::array<thread_context, N> contexts_;
  std::array<DeterministicThread, N> threads_;
};

template <typename... Tuples>
UserControlledScheduler(Tuples&&...) -> UserControlledScheduler<sizeof...(Tuples)>;

template <typename... Tuples>
UserControlledScheduler<sizeof...(Tuples)> make_UserControlledScheduler(Tuples&&... tuples) {
  return UserControlledScheduler<sizeof...(Tuples)>(std::forward<Tuples>(tuples)...);
}

}  // namespace DeterministicConcurrency
// NOLINTEND(readability-identifier-naming)
