// A thread that a signal has interrupted.
#pragma once

#include <ucontext.h>

#include "runtime/vocabulary/frame.hpp"

namespace heddle {

/// An instruction of one byte that raises SIGILL.
inline constexpr std::uint8_t kInvalidOpcode = 0x06;

std::uintptr_t pcOf(const ucontext_t& interrupted);
std::uintptr_t stackPointerOf(const ucontext_t& interrupted);

/// For one that has just called a bad address: puts it back in that call, from where it can be unwound.
void takeBackCall(ucontext_t& interrupted);
/// Has it go on as if the instruction at `from` had called `function`, and returns the state of that call.
CallState divertToCall(ucontext_t& interrupted, std::uintptr_t from, void (*function)());

/// The start of the loop around `pc`, if it changes no register and touches no memory; else 0.
std::uintptr_t emptyLoopAt(std::uintptr_t pc);

}  // namespace heddle
