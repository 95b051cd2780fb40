// The fixed addresses of each thread's stack, heap and thread-local storage. Only what is in use is
// mapped, since a limit on address space counts mappings that nothing touches.
#pragma once

#include "runtime/machine/thread.hpp"

namespace heddle {

inline constexpr Range kArena{0x1f00'0000'0000, 0x4000'0000'0000};

Thread& rootThread();
/// Lends its stack and heap to rules.
Thread& checkerThread();
/// The caller must be outside the test.
Thread& childThread(Thread& parent, std::uint32_t ordinal);

/// Each is null if there is no such thread.
Thread* threadWithToken(std::uint32_t token);
Thread* threadWithHandle(std::uintptr_t handle);

/// Makes the thread's heap usable up to `end`. False if the system refuses.
bool mapHeap(const Thread& thread, std::uintptr_t end);
/// Gives up, and names the process's limit on address space if it has one.
[[noreturn]] void lackAddressSpace(const char* purpose);

/// Gives the thread the addresses of its stack and thread-local storage.
void furnish(Thread& thread, std::size_t stackBytes);
/// Maps both. That is needed when the thread starts, and when anything touches them after `releaseStack`.
[[gnu::noinline]] void mapStack(Thread& thread);
/// False if the address is in no stack or storage that is yet to be mapped.
bool mapStackAt(std::uintptr_t address);
/// Unmaps those of a finished thread, if many are mapped. The thread pointer must be another's.
void releaseStack(Thread& thread);

/// The thread whose stack or thread-local storage may lie there, in any execution; or null.
Thread* stackOwnerAt(std::uintptr_t address);

}  // namespace heddle
