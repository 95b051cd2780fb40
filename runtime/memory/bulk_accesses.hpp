// Keeps a step that sweeps over much memory cheap: a bit for each byte, in place of a record for each word.
//
// A word's bits become ordinary records as soon as anything asks for its cell, so every check sees them and
// races are found exactly. But bulk writes are not logged. A loop that makes them counts as making progress,
// and symmetry is not used. Whether a step is in bulk depends only on what its own thread has done.
#pragma once

#include "runtime/memory/accesses.hpp"

namespace heddle {

/// What one step has read, or written, of one page from one place in the code.
struct BulkRecord {
  std::uint64_t next = 0;  ///< An older one, counted from 1. Journaled.
  std::uint64_t origin = 0;
  EventId epoch = 0;
  ThreadId thread = 0;
  bool writes = false;
  bool isAlone = false;  ///< Every older record of the page happens before it.
  /// A bit for each byte. Journaled, except while its own step sets them.
  std::array<std::uint64_t, kPageBytes / 64> bits{};
};

extern Pool<BulkRecord> bulkRecords;

/// A thread's first `kRecordedWordsOfThread` get a record each, and so do the first words of each later step.
inline constexpr std::uint32_t kRecordedWordsOfStep = 512;

inline bool isInBulk() { return machine.wordsInStep >= kRecordedWordsOfStep; }

/// Call for each word that gets a record.
inline void countWord() {
  if (++running->recordedWords > kRecordedWordsOfThread) [[unlikely]]
    ++machine.wordsInStep;
}

/// Call before an access of several words, which may be large enough to be in bulk from its start.
inline void expectWords(std::size_t words) {
  if (words >= kRecordedWordsOfStep && running->recordedWords + words > kRecordedWordsOfThread)
    machine.wordsInStep = kRecordedWordsOfStep;
}

/// Of the access's bytes in `part`, which lie in the page. False if they need ordinary records after all.
bool noteInBulk(ShadowPage& page, Range part, const MemoryAccess& access);

/// Without what the bulk records have of it. The page must have cells.
inline Cell& cellAsItIs(const ShadowPage& page, std::uintptr_t word) {
  return page.cells[word / 8 % ShadowPage::kCells];
}

/// Call where a lifetime ends. Moves the accesses that do not happen before now to cells.
void exposeBulk(ShadowPage& page, Range part);
/// Call after that if the bytes may be used again.
void forgetBulk(ShadowPage& page, Range part);

}  // namespace heddle
