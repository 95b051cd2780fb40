// The violations that the checks of accesses report. Each stops the running thread, unless it says otherwise.
#pragma once

#include "runtime/memory/accesses.hpp"

namespace heddle {

/// In a record's origin, if that is a trace.
inline constexpr std::uint64_t kTraceBit = std::uint64_t{1} << 63;

/// A race there is excused.
bool isInCtypeCache(const MemoryAccess& access);

/// The accesses of that code count as plain ones. It may be atomic, so a race with it is a refusal.
void noteAssemblySite(std::uintptr_t pc);
/// Returns if the race is excused, or is to be explored under `--switch-at explicit`.
[[gnu::noinline]] void reportRace(const MemoryAccess& access, bool atomic, const AccessRecord& other);
/// `at` is in the access's first granule that is freed, or in which it leaves its block.
[[gnu::noinline, noreturn]] void reportBarredAccess(const MemoryAccess& access, bool atomic,
                                                    std::uintptr_t at);
[[gnu::noinline, noreturn]] void reportUseAfterThread(const MemoryAccess& access, bool atomic,
                                                      const Thread& owner);
[[gnu::noinline, noreturn]] void reportUseAfterScope(const MemoryAccess& access, bool atomic,
                                                     const AccessRecord* end);
/// `use` touched `word`, and does not happen before now.
[[gnu::noinline, noreturn]] void reportEarlyEnd(Boundary boundary, std::uintptr_t word,
                                                const AccessRecord& use);
/// The same. Returns under `--switch-at explicit`.
[[gnu::noinline]] void reportEarlyRelease(std::uintptr_t word, const AccessRecord& use);

}  // namespace heddle
