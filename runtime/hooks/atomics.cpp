// Atomic operations: the compilers' hooks, and libatomic's calls for objects of any size.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#include "runtime/hooks/hook.hpp"
#include "runtime/host/order_rewriter.hpp"
#include "runtime/machine/scrub.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/objects/clock.hpp"

namespace heddle {
namespace {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
__extension__ using U128 = unsigned __int128;
using Target = volatile void*;

Order orderOf(int order) {
  constexpr std::array kOrders = {Order::Relaxed, Order::Acquire, Order::Acquire, Order::Release,
                                  Order::AcqRel,  Order::SeqCst,  Order::SeqCst,  Order::SeqCst};
  return kOrders[order & 7];
}

template <typename T>
Value encode(T value) {
  if constexpr (sizeof(T) <= sizeof(Value)) return value;
  return toValue(&value, sizeof(T));
}

template <typename T>
T decode(Value value) {
  auto result = static_cast<T>(value);
  if constexpr (sizeof(T) > sizeof(Value)) fromValue(value, &result, sizeof(T));
  return result;
}

/// The orders in a rule, which sees one state, mean nothing.
void rewriteOrders(Operation& operation) {
  if (orderRewriter == nullptr || running->quiet != 0 || inRule()) [[likely]]
    return;
  const std::uintptr_t pc = hookCaller() - 1;
  const OutsideTest outside;
  orderRewriter(operation, pc);
}

Operation atomicOperation(OpKind kind, Target target, std::size_t size, int order) {
  return {.kind = kind,
          .order = orderOf(order),
          .fresh = running->testsBeforeWaiting,
          .followsNotifications = running->testsBeforeWaiting,
          .continuesStep = running->testsBeforeWaiting,
          .size = static_cast<std::uint32_t>(size),
          .address = addressOf(target)};
}

HEDDLE_SPANS_SWITCH inline Value loadValue(Target target, std::size_t size, int order) {
  return scrubbed([=] {
    Operation load = atomicOperation(OpKind::Load, target, size, order);
    rewriteOrders(load);
    return perform(load, load.continuesStep ? LoopPoint::No : LoopPoint::Yes).read;
  });
}

HEDDLE_SPANS_SWITCH inline void storeValue(Target target, std::size_t size, Value value, int order) {
  Operation store = atomicOperation(OpKind::Store, target, size, order);
  store.operand = value;
  rewriteOrders(store);
  perform(store);
}

HEDDLE_SPANS_SWITCH inline Value updateValue(Target target, std::size_t size, Value operand, int order,
                                             Transition transition, bool adds = false) {
  return scrubbed([=] {
    Operation update = atomicOperation(OpKind::Update, target, size, order);
    update.adds = adds && size <= sizeof(Value);
    update.operand = operand;
    update.transition = transition;
    rewriteOrders(update);
    return perform(update, LoopPoint::Yes).read;
  });
}

Outcome exchanging(const Operation& operation, Value /*read*/, std::uint32_t /*variant*/) {
  return {.written = operation.operand, .effect = Effect::Writes};
}

template <typename T, typename Combine>
HEDDLE_SPANS_SWITCH T fetchAnd(Target target, T operand, int order, bool adds, Combine /*combine*/) {
  const auto transition = [](const Operation& operation, Value read, std::uint32_t) {
    return Outcome{
        .written = encode(static_cast<T>(Combine{}(decode<T>(read), decode<T>(operation.operand)))),
        .effect = Effect::Writes};
  };
  return decode<T>(updateValue(target, sizeof(T), encode(operand), order, transition, adds));
}

template <bool kWeak>
Outcome comparing(const Operation& operation, Value read, std::uint32_t variant) {
  if (read != operation.expected) return {};
  if (variant == 1) return {.variants = 2, .cause = Cause::Spurious};
  return {.written = operation.operand, .variants = kWeak ? 2 : 1, .effect = Effect::Writes};
}

HEDDLE_SPANS_SWITCH inline Performed compareValue(Target target, std::size_t size, Value expected,
                                                  Value desired, int order, int failureOrder, bool weak) {
  Operation update = atomicOperation(OpKind::Update, target, size, order);
  update.action = Action::CompareExchange;
  update.failureOrder = orderOf(failureOrder);
  update.operand = desired;
  update.expected = expected;
  weak = std::exchange(running->weakExchangeFollows, false) || weak;
  update.transition = weak && machine.options.allowsSpurious ? comparing<true> : comparing<false>;
  rewriteOrders(update);
  return perform(update, LoopPoint::Yes);
}

/// An operand that is passed by address is plain memory. On the thread's own stack it is a temporary.
void noteOperand(const void* operand, std::size_t size, bool writes) {
  if (running->quiet == 0 && !running->stack.contains(addressOf(operand))) {
    notePlainAccess({addressOf(operand), size, writes, hookCaller()});
  }
}

HEDDLE_SPANS_SWITCH inline bool compareBytes(Target target, std::size_t size, void* expected, Value desired,
                                             int order, int failureOrder, bool weak) {
  noteOperand(expected, size, false);
  const Performed result =
      compareValue(target, size, toValue(expected, size), desired, order, failureOrder, weak);
  if (result.wrote()) return true;
  noteOperand(expected, size, true);
  fromValue(result.read, expected, size);
  return false;
}

Value operandValue(const void* operand, std::size_t size) {
  noteOperand(operand, size, false);
  return toValue(operand, size);
}

void returnValue(Value value, void* result, std::size_t size) {
  noteOperand(result, size, true);
  fromValue(value, result, size);
}

// The caller takes any other value than `expected` for a failure. After a spurious one it puts that back.
template <typename T>
T compareReturningValue(Target target, T expected, T desired, int order, int failureOrder) {
  const Performed result =
      compareValue(target, sizeof(T), encode(expected), encode(desired), order, failureOrder, false);
  running->failedSpuriously = result.outcome.cause == Cause::Spurious;
  return running->failedSpuriously ? static_cast<T>(~expected) : decode<T>(result.read);
}

template <typename T>
bool isLessSigned(T a, T b) {
  constexpr T kSign = T{1} << (8 * sizeof(T) - 1);
  return (a ^ kSign) < (b ^ kSign);
}

}  // namespace

#define HEDDLE_FETCH(T, prefix, suffix, name, adds, expression)                               \
  HEDDLE_STEP_ENTRY(T, prefix##fetch_##name##suffix, (Target target, T operand, int order)) { \
    return fetchAnd(target, operand, order, adds, [](T a, T b) { return expression; });       \
  }

#define HEDDLE_SIZED_ATOMICS(T, prefix, suffix)                                         \
  HEDDLE_STEP_ENTRY(T, prefix##load##suffix, (Target target, int order)) {              \
    return decode<T>(loadValue(target, sizeof(T), order));                              \
  }                                                                                     \
  HEDDLE_STEP_ENTRY(void, prefix##store##suffix, (Target target, T value, int order)) { \
    storeValue(target, sizeof(T), encode(value), order);                                \
  }                                                                                     \
  HEDDLE_STEP_ENTRY(T, prefix##exchange##suffix, (Target target, T value, int order)) { \
    return decode<T>(updateValue(target, sizeof(T), encode(value), order, exchanging)); \
  }                                                                                     \
  HEDDLE_FETCH(T, prefix, suffix, add, true, a + b)                                     \
  HEDDLE_FETCH(T, prefix, suffix, sub, true, a - b)                                     \
  HEDDLE_FETCH(T, prefix, suffix, and, false, a& b)                                     \
  HEDDLE_FETCH(T, prefix, suffix, or, false, a | b)                                     \
  HEDDLE_FETCH(T, prefix, suffix, xor, false, a ^ b)                                    \
  HEDDLE_FETCH(T, prefix, suffix, nand, false, ~(a & b))

#define HEDDLE_COMPARE(T, name, weak)                                                                   \
  HEDDLE_STEP_ENTRY(int, name, (Target target, T * expected, T desired, int order, int failureOrder)) { \
    return compareBytes(target, sizeof(T), expected, encode(desired), order, failureOrder, weak);       \
  }

// Heddle's clang plugin calls these, by LLVM's names for the operations.
#define HEDDLE_EXTREMES(T, prefix)                                  \
  HEDDLE_FETCH(T, prefix, , max, false, isLessSigned(a, b) ? b : a) \
  HEDDLE_FETCH(T, prefix, , min, false, isLessSigned(a, b) ? a : b) \
  HEDDLE_FETCH(T, prefix, , umax, false, std::max(a, b))            \
  HEDDLE_FETCH(T, prefix, , umin, false, std::min(a, b))

#define HEDDLE_FETCH_REAL(T, Real, prefix, name, combine) \
  HEDDLE_FETCH(T, prefix, , name, false,                  \
               std::bit_cast<T>(combine(std::bit_cast<Real>(a), std::bit_cast<Real>(b))))

#define HEDDLE_REALS(T, Real, prefix)                    \
  HEDDLE_FETCH_REAL(T, Real, prefix, fadd, std::plus{})  \
  HEDDLE_FETCH_REAL(T, Real, prefix, fsub, std::minus{}) \
  HEDDLE_FETCH_REAL(T, Real, prefix, fmax, std::fmax)    \
  HEDDLE_FETCH_REAL(T, Real, prefix, fmin, std::fmin)

#define HEDDLE_ATOMICS(T, bits, bytes)                                                     \
  HEDDLE_EXTREMES(T, __tsan_atomic##bits##_)                                               \
  HEDDLE_SIZED_ATOMICS(T, __tsan_atomic##bits##_, )                                        \
  HEDDLE_SIZED_ATOMICS(T, __atomic_, _##bytes)                                             \
  HEDDLE_COMPARE(T, __tsan_atomic##bits##_compare_exchange_strong, false)                  \
  HEDDLE_COMPARE(T, __tsan_atomic##bits##_compare_exchange_weak, true)                     \
  HEDDLE_COMPARE(T, __atomic_compare_exchange_##bytes, false)                              \
  HEDDLE_STEP_ENTRY(T, __tsan_atomic##bits##_compare_exchange_val,                         \
                    (Target target, T expected, T desired, int order, int failureOrder)) { \
    return compareReturningValue(target, expected, desired, order, failureOrder);          \
  }

HEDDLE_ATOMICS(U8, 8, 1)
HEDDLE_ATOMICS(U16, 16, 2)
HEDDLE_ATOMICS(U32, 32, 4)
HEDDLE_ATOMICS(U64, 64, 8)
HEDDLE_ATOMICS(U128, 128, 16)
HEDDLE_REALS(U32, float, __tsan_atomic32_)
HEDDLE_REALS(U64, double, __tsan_atomic64_)

HEDDLE_STEP_ENTRY(void, __atomic_load, (std::size_t size, Target target, void* result, int order)) {
  returnValue(loadValue(target, size, order), result, size);
}

HEDDLE_STEP_ENTRY(void, __atomic_store, (std::size_t size, Target target, void* value, int order)) {
  storeValue(target, size, operandValue(value, size), order);
}

HEDDLE_STEP_ENTRY(void, __atomic_exchange,
                  (std::size_t size, Target target, void* value, void* result, int order)) {
  returnValue(updateValue(target, size, operandValue(value, size), order, exchanging), result, size);
}

HEDDLE_STEP_ENTRY(bool, __atomic_compare_exchange,
                  (std::size_t size, Target target, void* expected, void* desired, int order,
                   int failureOrder)) {
  return compareBytes(target, size, expected, operandValue(desired, size), order, failureOrder, false);
}

HEDDLE_LEAF(bool, __atomic_is_lock_free, (std::size_t size, Target /*target*/)) {
  return size <= sizeof(Value);
}

HEDDLE_STEP_ENTRY(void, __tsan_atomic_thread_fence, (int order)) {
  Operation fence{.kind = OpKind::Fence, .order = orderOf(order)};
  rewriteOrders(fence);
  if (fence.order != Order::Relaxed) perform(fence);
}

HEDDLE_LEAF(void, __tsan_atomic_signal_fence, (int /*order*/)) {}

HEDDLE_STEP_ENTRY(int, heddle_increment_unless_zero, (int* count)) {
  const auto transition = [](const Operation&, Value read, std::uint32_t) {
    return read == 0 ? Outcome{} : Outcome{.written = static_cast<U32>(read + 1), .effect = Effect::Writes};
  };
  return updateValue(count, sizeof *count, 1, __ATOMIC_ACQ_REL, transition) != 0;
}

HEDDLE_LEAF(int, heddle_replays_format_one, ()) { return replaysFormatOne(); }

HEDDLE_LEAF(void, heddle_weak_exchange_follows, ()) { running->weakExchangeFollows = true; }
HEDDLE_LEAF(int, heddle_exchange_failed_spuriously, ()) {
  return std::exchange(running->failedSpuriously, false);
}

}  // namespace heddle
