// Saves and restores all that an execution can change.
//
// The test's memory is copied, because libraries write to it without a hook. Heddle's own records change
// through a journal.
#pragma once

#include "runtime/machine/machine.hpp"

namespace heddle {

struct JournalEntry {
  Word* word;
  std::uint64_t previous;
};
struct SavedThread {
  Thread* thread;
  ThreadState state;
};

extern Pool<JournalEntry> journal;
extern Pool<SavedThread> savedThreads;
/// Grows with each save and restore; 0 before the first checkpoint.
extern std::uint64_t checkpointEra;

/// Sets a word of Heddle's own records so that a restore undoes it.
inline void setJournaled(void* word, std::uint64_t value) {
  // A pointer declared with `auto` would lose the type's leave to alias.
  if (checkpointEra != 0) journal.push({static_cast<Word*>(word), *static_cast<Word*>(word)});
  *static_cast<Word*>(word) = value;
}

/// The same for a word on which the test's future depends, so that fingerprints show it too.
inline void setStateWord(void* word, std::uint64_t value) {
  machine.program.stateWords +=
      mix(mix(addressOf(word), 0), value) - mix(mix(addressOf(word), 0), *static_cast<Word*>(word));
  setJournaled(word, value);
}

/// gcc would use `rep movs`, which is slow to start.
inline void copyState(ThreadState& to, const ThreadState& from) { moveBytes(&to, &from, sizeof to); }

/// Call before changing a thread's state.
inline void touch(Thread& thread) {
  if (thread.savedInEra == checkpointEra) return;
  thread.savedInEra = checkpointEra;
  SavedThread& saved = *savedThreads.extend(1);
  saved.thread = &thread;
  copyState(saved.state, thread);
}

/// Checkpoints form a stack. Returns what this one cost, in bytes copied. No thread may be running.
std::size_t saveCheckpoint();
/// Forgets the later ones.
void restoreCheckpoint(std::size_t index);
std::size_t checkpointBytes();
/// How many heap blocks had been made at the latest checkpoint.
std::size_t checkpointedBlocks();

/// Pages of the test's data are read-only until first written. False if `address` is in none of them.
bool unprotectPage(std::uintptr_t address);
/// Call before the kernel writes there.
void unprotect(Range range);

/// Calls `visit(range, bytes)` for each part of the data that may have changed, with its first contents.
void forEachWatchedRange(const std::function<void(Range, const void*)>& visit);

/// Has a restore to any earlier checkpoint call `undo(handle)`, unless `forgetUndo` is called first.
void undoOnRestore(void (*undo)(std::uintptr_t), std::uintptr_t handle);
bool forgetUndo(void (*undo)(std::uintptr_t), std::uintptr_t handle);

}  // namespace heddle
