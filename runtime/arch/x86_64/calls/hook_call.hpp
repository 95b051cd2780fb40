// The arguments with which a hook was called, for the fingerprint of a thread that waits in it.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

// Fills the HookCall of the thread in r11. It may change r10, and leaves rax to a variadic hook.
#define HEDDLE_ASM_SAVE_HOOK_CALL(name)                                                 \
  "mov %rdi, 64(%r11)\n mov %rsi, 72(%r11)\n mov %rdx, 80(%r11)\n mov %rcx, 88(%r11)\n" \
  "mov %r8, 96(%r11)\n mov %r9, 104(%r11)\n lea heddle_masks_" #name                    \
  "(%rip), %r10\n mov %r10, 112(%r11)\n mov (%rsp), %r10\n mov %r10, 120(%r11)\n movq $0, 128(%r11)\n"

#define HEDDLE_DEFINE_MASKS(name, parameters)                                      \
  extern "C" [[gnu::used]] constexpr ::heddle::ArgumentMasks heddle_masks_##name = \
      ::heddle::argumentMasksOf(static_cast<void(*) parameters>(nullptr))

namespace heddle {

/// The bits of each integer register that hold an argument.
using ArgumentMasks = std::array<std::uint64_t, 6>;
inline constexpr ArgumentMasks kNoArguments{};

/// What a hook keeps across a switch point must follow from this, from its pending operation, and from memory
/// as it then is.
struct HookCall {
  std::array<std::uint64_t, 6> arguments{};
  const ArgumentMasks* masks = nullptr;
  std::uintptr_t returnAddress = 0;
  std::uint64_t history = 0;  ///< A hash of its operations' results so far.
  std::uintptr_t frame = 0;   ///< The innermost, while it waits.
};

template <typename... Parameters>
constexpr ArgumentMasks argumentMasksOf(void (* /*hook*/)(Parameters...)) {
  ArgumentMasks masks{};
  std::size_t next = 0;
  [[maybe_unused]] const auto add = [&](std::size_t bytes) {
    for (; bytes != 0 && next < masks.size(); bytes -= bytes < 8 ? bytes : 8)
      masks[next++] = bytes < 8 ? (std::uint64_t{1} << 8 * bytes) - 1 : ~std::uint64_t{0};
  };
  (add(std::is_floating_point_v<Parameters> ? 0 : sizeof(Parameters)), ...);
  return masks;
}

template <typename... Parameters>
constexpr ArgumentMasks argumentMasksOf(void (* /*hook*/)(Parameters..., ...)) {
  using Any = std::uint64_t;
  return argumentMasksOf(static_cast<void (*)(Parameters..., Any, Any, Any, Any, Any, Any)>(nullptr));
}

}  // namespace heddle
