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

/// Lets a step pass over an access that it has made before, without a look at the shadow. No other thread has
/// run since, so the checks would pass again, and the step's record already stands for it. Only the step
/// itself can change that, by ending a lifetime or by taking back its reads.
class RepeatedAccesses {
 public:
  /// For an access to these bytes of one word. Whether it is a repeat; if not, it is remembered.
  bool repeats(std::uintptr_t word, std::uint8_t bytes, bool writes) {
    Entry& entry = entryOf(word);
    const std::uint64_t deeds = writes ? bytes * 0x101U : bytes;
    const std::uint64_t era = presentEra() << kDeedBits;
    if (entry.word != word || (entry.state & ~kDeeds) != era) entry = {word, era};
    if ((deeds & ~entry.state) == 0) return true;
    entry.state |= deeds;
    return false;
  }

  void forget(Range range) {
    if (range.size() > kMostBytesForgottenSingly) {
      ++sweeps_;
      return;
    }
    for (std::uintptr_t word = alignDown(range.begin, 8); word < range.end; word += 8) {
      if (Entry& entry = entryOf(word); entry.word == word) entry.state = 0;
    }
  }

 private:
  static constexpr unsigned kDeedBits = 16;
  static constexpr std::uint64_t kDeeds = (1U << kDeedBits) - 1;
  static constexpr std::size_t kMostBytesForgottenSingly = 1024;

  struct Entry {
    std::uintptr_t word = 0;
    std::uint64_t state = 0;  ///< The era; then a bit for each byte written, and for each read or written.
  };

  /// Neither term ever falls, so no era comes twice.
  [[nodiscard]] std::uint64_t presentEra() const { return machine.accessesBeforeStep + sweeps_; }
  Entry& entryOf(std::uintptr_t word) { return entries_[word / 8 * 0x9e3779b97f4a7c15 >> 54]; }

  std::array<Entry, 1024> entries_{};
  std::uint64_t sweeps_ = 0;
};

}  // namespace heddle
