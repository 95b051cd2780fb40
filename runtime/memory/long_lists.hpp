// Keeps an access from walking past all that thousands of threads, or of earlier steps, have done to its
// word.
#pragma once

#include "runtime/memory/access_records.hpp"

namespace heddle {

/// A shorter list is not worth tidying.
inline constexpr std::uint32_t kLongList = 32;

/// Whether the plain record knows the first write after it in its list. A read conflicts with nothing
/// between.
inline bool skipsReads(const AccessRecord& record) { return record.thread >= kFewThreads && !record.writes; }

/// By record, for those that `skipsReads`. It may since have been unlinked, but still leads to all older
/// ones.
extern Pool<std::uint32_t> earlierWrites;

void noteEarlierWrite(std::uint32_t index);

[[gnu::always_inline]] inline std::uint32_t addPlainRecord(const AccessRecord& record) {
  const std::uint32_t index = addRecord(record);
  if (skipsReads(record)) [[unlikely]]
    noteEarlierWrite(index);
  return index;
}

/// Call once the running thread's plain access of these bytes heads the cell's list, or lies in it. Unlinks
/// the records of finished threads that it stands for.
void dropFinishedRecords(Cell& cell, std::uint8_t bytes, bool writes);

/// The same for the atomic accesses that a plain write, or the end of a lifetime, supersedes.
void dropAtomicRecords(Cell& cell, std::uint8_t bytes);

}  // namespace heddle
