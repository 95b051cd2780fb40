// The compilers' hooks for plain reads and writes.
#include "runtime/hooks/hook.hpp"
#include "runtime/machine/scrub.hpp"
#include "runtime/memory/access_faults.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/memory/dead_locals.hpp"

namespace heddle {

#define HEDDLE_PLAIN(name, size, writes)                                                         \
  HEDDLE_ACCESS_ENTRY(name, (const void* address)) {                                             \
    if (machine.options.hasRacyBytes) [[unlikely]]                                               \
      running->hook = {.masks = &kNoArguments, .returnAddress = HEDDLE_CALLER};                  \
    if (running->quiet == 0) notePlainAccess({addressOf(address), size, writes, HEDDLE_CALLER}); \
    scrubStack();                                                                                \
  }

#define HEDDLE_PLAIN_SIZE(size)                          \
  HEDDLE_PLAIN(__tsan_read##size, size, false)           \
  HEDDLE_PLAIN(__tsan_write##size, size, true)           \
  HEDDLE_PLAIN(__tsan_unaligned_read##size, size, false) \
  HEDDLE_PLAIN(__tsan_unaligned_write##size, size, true)

HEDDLE_PLAIN_SIZE(1)
HEDDLE_PLAIN_SIZE(2)
HEDDLE_PLAIN_SIZE(4)
HEDDLE_PLAIN_SIZE(8)
HEDDLE_PLAIN_SIZE(16)
HEDDLE_PLAIN(__tsan_vptr_read, sizeof(void*), false)

// A destructor sets the pointer that is already there, which races with nothing that reads it.
HEDDLE_ENTRY(void, __tsan_vptr_update, (void** address, void* table)) {
  if (running->quiet == 0)
    notePlainAccess({addressOf(address), sizeof(void*), *address != table, HEDDLE_CALLER});
  scrubStack();
}

HEDDLE_LEAF(void, __tsan_read_range, (const void* address, std::size_t size)) {
  if (running->quiet == 0 && size != 0) notePlainAccess({addressOf(address), size, false, HEDDLE_CALLER});
  scrubStack();
}

HEDDLE_LEAF(void, __tsan_write_range, (const void* address, std::size_t size)) {
  if (running->quiet == 0 && size != 0) notePlainAccess({addressOf(address), size, true, HEDDLE_CALLER});
  scrubStack();
}

HEDDLE_LEAF(void, heddle_begin_scope, (const void* variable, std::size_t size)) {
  if (!running->outside) noteScopeBegin({addressOf(variable), addressOf(variable) + size});
  scrubStack();
}

HEDDLE_LEAF(void, heddle_end_scope, (const void* variable, std::size_t size)) {
  if (running->quiet == 0 && size != 0) noteScopeEnd({addressOf(variable), size, true, HEDDLE_CALLER});
  scrubStack();
}

HEDDLE_ENTRY(void, heddle_assembly_access, (const void* address, std::size_t size, int writes)) {
  if (running->quiet != 0) return;
  if (size == 0 && !running->stack.contains(addressOf(address))) {
    if (liveThreads() == 1) return;
    refuse(
        "inline assembly or an intrinsic uses memory that Heddle can't locate: give it an \"m\" operand, or "
        "use plain C");
  }
  noteAssemblySite(HEDDLE_CALLER);
  notePlainAccess({addressOf(address), std::max<std::size_t>(size, 1), writes != 0, HEDDLE_CALLER});
}

HEDDLE_LEAF(void, heddle_forget_reads, (const void* word)) {
  if (running->quiet == 0 && !inRule()) forgetReads(addressOf(word));
}

// What a library tells ThreadSanitizer to believe, Heddle checks.

HEDDLE_ASM_RETURN_ZERO(__tsan_func_entry);
HEDDLE_ASM_RETURN_ZERO(__tsan_func_exit);
HEDDLE_ASM_RETURN_ZERO(__tsan_acquire);
HEDDLE_ASM_RETURN_ZERO(__tsan_release);
HEDDLE_ASM_RETURN_ZERO(__tsan_ignore_thread_begin);
HEDDLE_ASM_RETURN_ZERO(__tsan_ignore_thread_end);
HEDDLE_ASM_RETURN_ZERO(__tsan_mutex_create);
HEDDLE_ASM_RETURN_ZERO(__tsan_mutex_destroy);
HEDDLE_ASM_RETURN_ZERO(__tsan_mutex_pre_lock);
HEDDLE_ASM_RETURN_ZERO(__tsan_mutex_post_lock);
HEDDLE_ASM_RETURN_ZERO(__tsan_mutex_pre_unlock);
HEDDLE_ASM_RETURN_ZERO(__tsan_mutex_post_unlock);
HEDDLE_ASM_RETURN_ZERO(__tsan_mutex_pre_signal);
HEDDLE_ASM_RETURN_ZERO(__tsan_mutex_post_signal);
HEDDLE_ASM_RETURN_ZERO(__tsan_mutex_pre_divert);
HEDDLE_ASM_RETURN_ZERO(__tsan_mutex_post_divert);
HEDDLE_ASM_RETURN_ZERO(AnnotateHappensBefore);
HEDDLE_ASM_RETURN_ZERO(AnnotateHappensAfter);
HEDDLE_ASM_RETURN_ZERO(AnnotateBenignRace);
HEDDLE_ASM_RETURN_ZERO(AnnotateBenignRaceSized);
HEDDLE_ASM_RETURN_ZERO(AnnotateIgnoreReadsBegin);
HEDDLE_ASM_RETURN_ZERO(AnnotateIgnoreReadsEnd);
HEDDLE_ASM_RETURN_ZERO(AnnotateIgnoreWritesBegin);
HEDDLE_ASM_RETURN_ZERO(AnnotateIgnoreWritesEnd);
HEDDLE_ASM_RETURN_ZERO(AnnotateIgnoreSyncBegin);
HEDDLE_ASM_RETURN_ZERO(AnnotateIgnoreSyncEnd);
HEDDLE_ASM_RETURN_ZERO(AnnotateNewMemory);
HEDDLE_ASM_RETURN_ZERO(AnnotateRWLockCreate);
HEDDLE_ASM_RETURN_ZERO(AnnotateRWLockDestroy);
HEDDLE_ASM_RETURN_ZERO(AnnotateRWLockAcquired);
HEDDLE_ASM_RETURN_ZERO(AnnotateRWLockReleased);
HEDDLE_ASM_RETURN_ZERO(AnnotateThreadName);

}  // namespace heddle
