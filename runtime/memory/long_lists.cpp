#include "runtime/memory/long_lists.hpp"

namespace heddle {

Pool<std::uint32_t> earlierWrites;

namespace {

/// Returns the new head. A record that lists share is the last of each, and so is never changed.
template <typename Predicate>
std::uint32_t unlinkIf(std::uint32_t head, Predicate matches) {
  const auto firstKept = [&](std::uint32_t index) {
    while (index != 0 && matches(accessRecords[index])) index = accessRecords[index].next;
    return index;
  };
  head = firstKept(head);
  for (std::uint32_t index = head; index != 0; index = accessRecords[index].next) {
    AccessRecord& record = accessRecords[index];
    if (const std::uint32_t next = firstKept(record.next); next != record.next)
      setJournaled(&record, pack(record.epoch, next));
  }
  return head;
}

bool isCovered(const AccessRecord& record, std::uint8_t bytes) {
  return (record.bytes & ~bytes) == 0 && !isConcurrent(record, running->id);
}

}  // namespace

void noteEarlierWrite(std::uint32_t index) {
  std::uint32_t write = accessRecords[index].next;
  while (write != 0 && !accessRecords[write].writes)
    write = skipsReads(accessRecords[write]) ? earlierWrites[write] : accessRecords[write].next;
  if (index >= earlierWrites.size()) earlierWrites.extend(index + 1 - earlierWrites.size());
  earlierWrites[index] = write;
}

void dropFinishedRecords(Cell& cell, std::uint8_t bytes, bool writes) {
  // A read of an atomic's bytes may yet be taken back.
  if (!writes && cell.atomicBytes != 0) return;
  const std::uint32_t head = unlinkIf(cell.plain, [&](const AccessRecord& record) {
    return record.writes <= writes && machine.threads[record.thread]->status == Status::Finished &&
           isCovered(record, bytes);
  });
  if (head != cell.plain) setJournaled(&cell, pack(head, cell.atomic));
}

void dropAtomicRecords(Cell& cell, std::uint8_t bytes) {
  // A plain access to a split location has to see that there were any.
  if (cell.splitBytes != 0) return;
  const std::uint32_t head =
      unlinkIf(cell.atomic, [&](const AccessRecord& record) { return isCovered(record, bytes); });
  if (head != cell.atomic) setJournaled(&cell, pack(cell.plain, head));
}

}  // namespace heddle
