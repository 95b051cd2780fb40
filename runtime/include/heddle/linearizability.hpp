// Checks a concurrent object against a sequential reference (Herlihy and Wing, TOPLAS 1990).
//
//   heddle::checkLinearizable(queue, Reference{}, {{HEDDLE_CALL(push(1)), HEDDLE_CALL(pop())},
//                                                  {HEDDLE_CALL(push(2)), HEDDLE_CALL(pop())}});
//
// Timing the calls would be unsound: the search runs one interleaving of each trace, and the others order the
// calls differently. A shared clock would order them all, and hide races. So the order is chosen, not
// observed. Each execution picks a partial order of the calls, makes each call wait for those before it,
// and holds the results to that order alone. Every history's real-time order is among those picked, and so
// is the order that adds no wait, in which the threads share nothing but the object.
#pragma once

#include <heddle/abi.h>
#include <pthread.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <heddle/heddle.hpp>
#include <memory>
#include <semaphore>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

/// A call of a member function that the object and the reference both have: `HEDDLE_CALL(push(1))`.
#define HEDDLE_CALL(...) \
  ::heddle::call(#__VA_ARGS__, [=](auto& heddleTarget) { return heddleTarget.__VA_ARGS__; })

namespace heddle {

inline constexpr std::size_t kMaxLinearizedCalls = 12;

namespace linearization {

/// Bit i stands for call i. Calls are numbered thread by thread.
using CallSet = std::uint32_t;

constexpr CallSet only(std::size_t call) { return CallSet{1} << call; }
constexpr bool has(CallSet set, std::size_t call) { return (set & only(call)) != 0; }

/// Which calls return before which begin: a strict partial order that holds each thread's own order.
class Precedence {
 public:
  /// Takes the thread of each call. Over the search, the choices made here give every such order once.
  explicit Precedence(std::vector<std::size_t> threads)
      : threads_(std::move(threads)), before_(size()), free_(size()) {
    for (std::size_t call = 1; call < size(); ++call) {
      if (threads_[call - 1] == threads_[call]) order(call - 1, call);
    }
    for (std::size_t one = 0; one < size(); ++one) {
      for (std::size_t other = one + 1; other < size(); ++other) decide(one, other);
    }
  }

  [[nodiscard]] std::size_t size() const { return threads_.size(); }
  [[nodiscard]] std::size_t thread(std::size_t call) const { return threads_[call]; }
  [[nodiscard]] CallSet before(std::size_t call) const { return before_[call]; }

  /// The calls of the same thread.
  [[nodiscard]] CallSet siblings(std::size_t call) const {
    CallSet set = 0;
    for (std::size_t each = 0; each < size(); ++each)
      set |= threads_[each] == threads_[call] ? only(each) : 0;
    return set;
  }

  /// The other threads' calls that precede `call` with none of `among` in between.
  [[nodiscard]] CallSet awaited(std::size_t call, CallSet among = ~CallSet{0}) const {
    const CallSet earlier = before_[call] & among;
    CallSet nearest = earlier & ~siblings(call);
    for (std::size_t each = 0; each < size(); ++each) {
      if (has(earlier, each)) nearest &= ~before_[each];
    }
    return nearest;
  }

 private:
  void decide(std::size_t one, std::size_t other) {
    if (has(before_[one], other) || has(before_[other], one)) return;
    const bool forward = mayOrder(one, other);
    const bool backward = mayOrder(other, one);
    const int choice = forward || backward ? static_cast<int>(choose(forward && backward ? 3 : 2)) : 0;
    if (choice == 0) {
      free_[one] |= only(other);
      free_[other] |= only(one);
    } else if (choice == 1 && forward) {
      order(one, other);
    } else {
      order(other, one);
    }
  }

  /// False if, by transitivity, it would order two calls that were left unordered.
  [[nodiscard]] bool mayOrder(std::size_t first, std::size_t second) const {
    for (std::size_t later = 0; later < size(); ++later) {
      if (has(upTo(later), second) && (free_[later] & upTo(first)) != 0) return false;
    }
    return true;
  }

  void order(std::size_t first, std::size_t second) {
    for (std::size_t later = 0; later < size(); ++later) {
      if (has(upTo(later), second)) before_[later] |= upTo(first);
    }
  }

  [[nodiscard]] CallSet upTo(std::size_t call) const { return before_[call] | only(call); }

  std::vector<std::size_t> threads_;
  std::vector<CallSet> before_;
  std::vector<CallSet> free_;  ///< The calls with which each was decided to be unordered.
};

template <typename Value>
void print(std::ostream& out, const Value& value) {
  if constexpr (requires { out << value; }) {
    out << std::boolalpha << value;
  } else if constexpr (requires { value.has_value(), *value; }) {
    value.has_value() ? print(out, *value) : print(out, "nothing");
  } else if constexpr (requires { value.first, value.second; }) {
    print(out << '(', value.first);
    print(out << ", ", value.second);
    out << ')';
  } else if constexpr (requires { value.begin(), value.end(); }) {
    out << '[';
    const char* separator = "";
    for (const auto& element : value) print(out << std::exchange(separator, ", "), element);
    out << ']';
  } else if constexpr (std::is_enum_v<Value>) {
    out << +static_cast<std::underlying_type_t<Value>>(value);
  } else {
    out << "(a value without operator<<)";
  }
}

/// What a call returned in this execution.
template <typename Reference>
struct Response {
  std::function<bool(Reference&)> agreesWith;  ///< Makes the same call on a reference.
  std::function<void(std::ostream&)> describe;
};

template <typename OnObject, typename OnReference>
struct NamedCall {
  std::string name;
  OnObject onObject;
  OnReference onReference;
};

/// Searches for an order of the calls in which the reference returns what the object did.
template <typename Reference>
class History {
 public:
  History(const Precedence& precedence, const Reference& start, std::vector<Response<Reference>> responses)
      : precedence_(precedence), start_(start), responses_(std::move(responses)) {}

  [[nodiscard]] CallSet all() const { return only(precedence_.size()) - 1; }

  /// Any call outside `calls` may be left out, or be made with whatever result at any point in its own
  /// thread's order. So a part of a history is never unexplained just for lack of the other calls.
  [[nodiscard]] bool explains(CallSet calls) const { return extends(start_, 0, calls); }

  /// The fewest calls that no order explains, given that none explains them all.
  [[nodiscard]] CallSet smallestUnexplained() const {
    CallSet smallest = all();
    for (CallSet calls = 1; calls < all(); ++calls) {
      if (std::popcount(calls) < std::popcount(smallest) && !explains(calls)) smallest = calls;
    }
    return smallest;
  }

  void describe(std::ostream& out, std::size_t call) const { responses_[call].describe(out); }

 private:
  [[nodiscard]] bool extends(const Reference& state, CallSet placed, CallSet calls) const {
    if ((calls & ~placed) == 0) return true;
    for (std::size_t call = 0; call < precedence_.size(); ++call) {
      const CallSet binding = precedence_.siblings(call) | (has(calls, call) ? calls : 0);
      const CallSet passed = precedence_.before(call) & binding & ~placed;
      if (has(placed, call) || (passed & calls) != 0) continue;
      Reference next = state;
      const bool fits = responses_[call].agreesWith(next) || !has(calls, call);
      if (fits && extends(next, placed | passed | only(call), calls)) return true;
    }
    return false;
  }

  const Precedence& precedence_;
  const Reference& start_;
  std::vector<Response<Reference>> responses_;
};

/// Runs `body(0)` to `body(count - 1)` on a thread each, and returns the lists that they return as one.
/// A report lists the accesses to shared memory that changes. To stay out of it, the threads read only the
/// heap, which is not reused as the caller's stack is, and hand their lists over by the join.
template <typename Body>
auto collectFromThreads(std::size_t count, const Body& body) {
  using List = decltype(body(count));
  struct Task {
    Body body;
    std::size_t index;
  };
  const auto start = [](void* address) noexcept -> void* {
    const Task& task = *static_cast<const Task*>(address);
    return new List(task.body(task.index));
  };
  std::deque<Task> tasks;
  std::vector<pthread_t> threads(count);
  for (std::size_t index = 0; index < count; ++index) {
    tasks.push_back({body, index});
    if (pthread_create(&threads[index], nullptr, start, &tasks.back()) != 0) std::terminate();
  }
  List all;
  for (const pthread_t thread : threads) {
    void* returned = nullptr;
    pthread_join(thread, &returned);
    const std::unique_ptr<const List> list(static_cast<const List*>(returned));
    all.insert(all.end(), list->begin(), list->end());
  }
  return all;
}

/// Returns `make(call)` for each call, made on the call's thread in keeping with the order.
template <typename Make>
auto runInOrder(const Precedence& precedence, Make make) {
  // A semaphore for each wait, so that a wait orders its two calls and nothing else.
  struct Wait {
    Wait(std::size_t before, std::size_t after) : first(before), second(after) {}
    std::size_t first;
    std::size_t second;
    std::binary_semaphore returned{0};
  };
  const auto onHeap = std::make_unique<std::deque<Wait>>();
  std::deque<Wait>& waits = *onHeap;
  for (std::size_t second = 0; second < precedence.size(); ++second) {
    const CallSet awaited = precedence.awaited(second);
    for (std::size_t first = 0; first < precedence.size(); ++first) {
      if (has(awaited, first)) waits.emplace_back(first, second);
    }
  }
  return collectFromThreads(precedence.thread(precedence.size() - 1) + 1, [&, make](std::size_t thread) {
    std::vector<decltype(make(0))> results;
    for (std::size_t call = 0; call < precedence.size(); ++call) {
      if (precedence.thread(call) != thread) continue;
      for (Wait& wait : waits) {
        if (wait.second == call) wait.returned.acquire();
      }
      results.push_back(make(call));
      for (Wait& wait : waits) {
        if (wait.first == call) wait.returned.release();
      }
    }
    return results;
  });
}

}  // namespace linearization

/// A call that is spelt one way for the object and another for the reference. Results are compared by `==`.
template <typename OnObject, typename OnReference>
auto call(std::string name, OnObject onObject, OnReference onReference) {
  return linearization::NamedCall<OnObject, OnReference>{std::move(name), onObject, onReference};
}

/// A call that one generic lambda makes on either.
template <typename OnEither>
auto call(std::string name, OnEither onEither) {
  return call(std::move(name), onEither, onEither);
}

/// What `call` and `HEDDLE_CALL` convert to.
template <typename Object, typename Reference>
struct Call {
  using Response = linearization::Response<Reference>;

  template <typename OnObject, typename OnReference>
  Call(const linearization::NamedCall<OnObject, OnReference>& named)
      : name(named.name), make([named](Object& object) { return respond(named, object); }) {}

  std::string name;
  std::function<Response(Object&)> make;

 private:
  /// The response refers to `named`, which lives as long as this call.
  template <typename Named>
  static Response respond(const Named& named, Object& object) {
    if constexpr (std::is_void_v<decltype(named.onObject(object))>) {
      named.onObject(object);
      return {
          [&named](Reference& reference) { return static_cast<void>(named.onReference(reference)), true; },
          [&named](std::ostream& out) { out << named.name; }};
    } else {
      const auto result = named.onObject(object);
      return {
          [&named, result](Reference& reference) { return named.onReference(reference) == result; },
          [&named, result](std::ostream& out) { linearization::print(out << named.name << " -> ", result); }};
    }
  }
};

/// Runs each list of calls on a thread of its own, and fails unless the reference gives the same results in
/// some order that keeps each call after those that returned before it began. The reference must start in
/// the object's state. No call may wait for a call that has not begun, and the reference must accept any call
/// in any state.
template <typename Object, typename Reference>
void checkLinearizable(Object& object, const Reference& reference,
                       const std::type_identity_t<std::vector<std::vector<Call<Object, Reference>>>>& threads,
                       const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  using namespace linearization;
  std::vector<const Call<Object, Reference>*> calls;
  std::vector<std::size_t> threadOfCall;
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    for (const auto& each : threads[thread]) calls.push_back(&each);
    threadOfCall.resize(calls.size(), thread);
  }
  static_assert(kMaxLinearizedCalls == 12, "the message below names the limit");
  if (calls.empty()) return heddle_refuse("checkLinearizable with no calls");
  if (calls.size() > kMaxLinearizedCalls) return heddle_refuse("checkLinearizable with more than 12 calls");

  const auto onHeap = std::make_unique<const Precedence>(std::move(threadOfCall));
  const Precedence& precedence = *onHeap;
  const auto make = [calls, &object](std::size_t call) { return calls[call]->make(object); };
  const History<Reference> history(precedence, reference, runInOrder(precedence, make));
  if (history.explains(history.all())) return;

  const CallSet shown = history.smallestUnexplained();
  std::ostringstream message;
  const auto list = [&](CallSet some) {
    for (std::size_t call = 0; call < calls.size(); ++call) {
      if (!has(some, call)) continue;
      history.describe(message << "\n  thread " << precedence.thread(call) << ": ", call);
      const CallSet awaited = some == shown ? precedence.awaited(call, shown) : 0;
      const char* separator = ", begun after ";
      for (std::size_t first = 0; first < calls.size(); ++first) {
        if (!has(awaited, first)) continue;
        message << std::exchange(separator, " and ") << "thread " << precedence.thread(first) << "'s "
                << calls[first]->name;
      }
      if (awaited != 0) message << " returned";
    }
  };
  message << "not linearizable\nNo order of these calls gives their results:";
  list(shown);
  if (shown != history.all()) message << "\nThe other calls make no difference:";
  list(history.all() & ~shown);
  heddle_fail(message.str().c_str(), file, line);
}

}  // namespace heddle
