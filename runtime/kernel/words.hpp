// The virtual locations that hold all shared state of the modelled kernel.
//
// Each access is seq_cst, as the real kernel's locks order its calls, and every write is an update.
#pragma once

#include "runtime/kernel/blob.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/memory/locations.hpp"
#include "runtime/objects/clock.hpp"

namespace heddle::kernel {

enum class Table : std::uint8_t {
  Descriptors,   ///< By number.
  Domains,       ///< By home. See domain.hpp.
  Links,         ///< By home: the domain that has taken in its objects.
  Names,         ///< By socket address: the socket that is bound there.
  Files,         ///< One word, which orders all calls on real files.
  Dispositions,  ///< By signal.
  Masks,         ///< By thread: what a sender of signals needs to know of it.
  Cancels,       ///< By thread: whether it has been asked to end.
  Ends,          ///< By thread: whether it has.
  Fences,        ///< By thread. See process_barriers.hpp.
  Teams,         ///< OpenMP's, by record.
  Critical,      ///< One word: the lock of OpenMP's unnamed critical sections.
  Atomic,        ///< One word: that of its atomics that no instruction can do.
};

inline constexpr int kKeyBits = 52;
inline constexpr std::uintptr_t kKernelWords = kVirtualBit | std::uintptr_t{1} << 60;

constexpr std::uintptr_t wordIn(Table table, std::uint64_t key) {
  return kKernelWords | static_cast<std::uintptr_t>(table) << 56 | key % (std::uint64_t{1} << kKeyBits) << 3;
}
constexpr Table tableOf(std::uintptr_t word) { return static_cast<Table>(word >> 56 & 15); }
constexpr std::uint64_t keyOf(std::uintptr_t word) { return (word >> 3) % (std::uint64_t{1} << kKeyBits); }

constexpr Outcome turnsTo(Value value) { return {.written = value, .effect = Effect::Writes}; }

// Release 0.1.0 had only real files, and calls on them were no steps.
inline Operation updating(std::uintptr_t word, Transition transition, Value operand = 0, Value expected = 0) {
  return {.kind = OpKind::Update,
          .order = Order::SeqCst,
          .failureOrder = Order::SeqCst,
          .fresh = true,
          .continuesStep = replaysFormatOne(),
          .action = Action::Kernel,
          .size = sizeof(Value),
          .address = word,
          .operand = operand,
          .expected = expected,
          .transition = transition};
}

inline Operation loading(std::uintptr_t word) {
  Operation load = updating(word, nullptr);
  load.kind = OpKind::Load;
  return load;
}

inline Operation exchanging(std::uintptr_t word, Value value) {
  return updating(
      word, [](const Operation& operation, Value, std::uint32_t) { return turnsTo(operation.operand); },
      value);
}

inline Operation replacing(std::uintptr_t word, Value expected, Value value) {
  const auto transition = [](const Operation& operation, Value read, std::uint32_t) {
    return read == operation.expected ? turnsTo(operation.operand) : Outcome{};
  };
  return updating(word, transition, value, expected);
}

/// Blocks while the word is 0.
inline Operation awaiting(std::uintptr_t word) {
  Operation wait = updating(word, [](const Operation&, Value read, std::uint32_t) {
    return read == 0 ? Outcome{.effect = Effect::Blocks} : turnsTo(read);
  });
  wait.blocking = true;
  return wait;
}

inline Value loadWord(std::uintptr_t word) { return perform(loading(word)).read; }

/// Lets the search take each of `count` ways. A script names the way, as it does for `heddle::choose`.
inline std::uint32_t chooseAmong(std::size_t count) {
  const auto transition = [](const Operation& operation, Value, std::uint32_t) {
    return Outcome{.variants = static_cast<std::uint32_t>(operation.operand)};
  };
  if (count <= 1) return 0;
  return perform({.kind = OpKind::Choose,
                  .action = Action::Choice,
                  .address = kKernelWords,
                  .operand = count,
                  .transition = transition})
      .variant;
}

}  // namespace heddle::kernel
