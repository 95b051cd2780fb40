// The compilers' hooks for plain reads and writes.
#include "runtime/memory/accesses.hpp"
#include "runtime/hooks/hook.hpp"

namespace heddle {

#define HEDDLE_PLAIN(name, size, writes)                                                         \
  HEDDLE_ACCESS_ENTRY(name, (const void* address)) {                                              \
    if (running->quiet == 0) notePlainAccess({addressOf(address), size, writes, HEDDLE_CALLER}); \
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
}

HEDDLE_LEAF(void, __tsan_read_range, (const void* address, std::size_t size)) {
  if (running->quiet == 0 && size != 0) notePlainAccess({addressOf(address), size, false, HEDDLE_CALLER});
}

HEDDLE_LEAF(void, __tsan_write_range, (const void* address, std::size_t size)) {
  if (running->quiet == 0 && size != 0) notePlainAccess({addressOf(address), size, true, HEDDLE_CALLER});
}

HEDDLE_LEAF(void, heddle_end_scope, (const void* variable, std::size_t size)) {
  if (running->quiet == 0) noteScopeEnd({addressOf(variable), size, true, HEDDLE_CALLER});
}

HEDDLE_LEAF(void, heddle_forget_reads, (const void* word)) {
  if (running->quiet == 0 && !inRule()) forgetReads(addressOf(word));
}

// What a library tells ThreadSanitizer to believe, Heddle checks.
#define HEDDLE_IGNORED(name) HEDDLE_ASM_FUNCTION(#name, "xor %eax, %eax\n ret\n")

HEDDLE_IGNORED(__tsan_func_entry);
HEDDLE_IGNORED(__tsan_func_exit);
HEDDLE_IGNORED(__tsan_acquire);
HEDDLE_IGNORED(__tsan_release);
HEDDLE_IGNORED(__tsan_ignore_thread_begin);
HEDDLE_IGNORED(__tsan_ignore_thread_end);
HEDDLE_IGNORED(__tsan_mutex_create);
HEDDLE_IGNORED(__tsan_mutex_destroy);
HEDDLE_IGNORED(__tsan_mutex_pre_lock);
HEDDLE_IGNORED(__tsan_mutex_post_lock);
HEDDLE_IGNORED(__tsan_mutex_pre_unlock);
HEDDLE_IGNORED(__tsan_mutex_post_unlock);
HEDDLE_IGNORED(__tsan_mutex_pre_signal);
HEDDLE_IGNORED(__tsan_mutex_post_signal);
HEDDLE_IGNORED(__tsan_mutex_pre_divert);
HEDDLE_IGNORED(__tsan_mutex_post_divert);
HEDDLE_IGNORED(AnnotateHappensBefore);
HEDDLE_IGNORED(AnnotateHappensAfter);
HEDDLE_IGNORED(AnnotateBenignRace);
HEDDLE_IGNORED(AnnotateBenignRaceSized);
HEDDLE_IGNORED(AnnotateIgnoreReadsBegin);
HEDDLE_IGNORED(AnnotateIgnoreReadsEnd);
HEDDLE_IGNORED(AnnotateIgnoreWritesBegin);
HEDDLE_IGNORED(AnnotateIgnoreWritesEnd);
HEDDLE_IGNORED(AnnotateIgnoreSyncBegin);
HEDDLE_IGNORED(AnnotateIgnoreSyncEnd);
HEDDLE_IGNORED(AnnotateNewMemory);
HEDDLE_IGNORED(AnnotateRWLockCreate);
HEDDLE_IGNORED(AnnotateRWLockDestroy);
HEDDLE_IGNORED(AnnotateRWLockAcquired);
HEDDLE_IGNORED(AnnotateRWLockReleased);
HEDDLE_IGNORED(AnnotateThreadName);

}  // namespace heddle
