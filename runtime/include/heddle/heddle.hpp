// Heddle's test API: named tests, rules, goals and choices. See docs/api.md.
#pragma once

#include <heddle/abi.h>

#include <heddle/explore.hpp>
#include <type_traits>
#include <utility>

namespace heddle {

/// Every value of `0..count-1` is explored.
inline int choose(long long count) { return static_cast<int>(heddle_choose(count)); }

/// Drops the executions in which `condition` is false.
inline void assume(bool condition) { heddle_assume(condition); }

/// An explicit switch point.
inline void switchContext() { heddle_switch_context(); }

/// A condition that must hold in every state for as long as this object lives.
template <typename Condition>
class [[nodiscard]] Rule {
 public:
  Rule(const char* name, Condition condition, const char* file, int line) : condition_(std::move(condition)) {
    heddle_begin_rule(this, &holds, name, file, line);
  }
  Rule(const Rule&) = delete;
  Rule& operator=(const Rule&) = delete;
  ~Rule() { heddle_end_rule(this); }

 private:
  static int holds(void* rule) { return static_cast<Rule*>(rule)->condition_() ? 1 : 0; }

  Condition condition_;
};

template <typename Condition>
Rule<std::decay_t<Condition>> always(const char* name, Condition&& condition,
                                     const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  return {name, std::forward<Condition>(condition), file, line};
}

template <typename Text, typename Condition, typename = decltype(std::declval<const Text&>().c_str())>
Rule<std::decay_t<Condition>> always(const Text& name, Condition&& condition,
                                     const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  return {name.c_str(), std::forward<Condition>(condition), file, line};
}

namespace detail {

/// Declares a goal before `main`, so that one which no execution reaches is known too.
template <typename Goal>
inline const bool declared = (heddle_place_goal(Goal::text(), Goal::test()), true);

}  // namespace detail
}  // namespace heddle

/// Inside a HEDDLE_TEST, this name finds that test's function instead.
inline constexpr void (*heddle_test)() = nullptr;

#define HEDDLE_DETAIL_JOIN2(a, b) a##b
#define HEDDLE_DETAIL_JOIN(a, b) HEDDLE_DETAIL_JOIN2(a, b)
#define HEDDLE_DETAIL_TEXT2(text) #text
#define HEDDLE_DETAIL_TEXT(text) HEDDLE_DETAIL_TEXT2(text)

#define HEDDLE_DETAIL_TEST(name, scope)                                                                    \
  namespace scope {                                                                                        \
  static void heddle_test();                                                                               \
  [[maybe_unused]] static const bool heddle_registered = (heddle_register_test(name, &heddle_test), true); \
  }                                                                                                        \
  void scope::heddle_test()

#define HEDDLE_TEST(name) HEDDLE_DETAIL_TEST(name, HEDDLE_DETAIL_JOIN(heddle_test_, __COUNTER__))

#define HEDDLE_ALWAYS(...)                                   \
  const auto HEDDLE_DETAIL_JOIN(heddle_rule_, __COUNTER__) = \
      ::heddle::always(#__VA_ARGS__, [&]() -> bool { return static_cast<bool>(__VA_ARGS__); })

#define HEDDLE_SOMETIMES(...)                                                                            \
  do {                                                                                                   \
    struct HeddleGoal {                                                                                  \
      static const char* text() { return __FILE__ "\0" HEDDLE_DETAIL_TEXT(__LINE__) "\0" #__VA_ARGS__; } \
      static auto test() { return heddle_test; }                                                         \
    };                                                                                                   \
    static_cast<void>(&::heddle::detail::declared<HeddleGoal>);                                          \
    ((__VA_ARGS__) ? heddle_meet_goal : heddle_declare_goal)(HeddleGoal::text());                        \
  } while (false)
