#include "runtime/memory/bulk_accesses.hpp"
#include "runtime/memory/long_lists.hpp"

#include <algorithm>

namespace heddle {

Pool<BulkRecord> bulkRecords;

namespace {

constexpr std::size_t kLineBytes = 64;
constexpr std::size_t kMaxRecordsOfPage = 8;

template <typename Predicate>
BulkRecord* findBulk(std::uint64_t head, Predicate matches) {
  for (; head != 0; head = bulkRecords[head - 1].next) {
    if (matches(bulkRecords[head - 1])) return &bulkRecords[head - 1];
  }
  return nullptr;
}

/// Calls `visit(index, mask)` for each word of a record's bits that the part of its page touches.
template <typename Visit>
[[gnu::always_inline]] inline void forEachLine(Range part, Visit visit) {
  for (std::uintptr_t at = part.begin, end = 0; at < part.end; at = end) {
    end = std::min(part.end, alignUp(at + 1, kLineBytes));
    visit(at % kPageBytes / kLineBytes, ~std::uint64_t{0} >> (kLineBytes - (end - at)) << at % kLineBytes);
  }
}

/// Whether it has any of the bytes; or with `flip`, lacks any.
inline bool touches(const BulkRecord& record, Range part, std::uint64_t flip = 0) {
  std::uint64_t found = 0;
  forEachLine(part,
              [&](std::size_t index, std::uint64_t mask) { found |= (record.bits[index] ^ flip) & mask; });
  return found != 0;
}

bool covers(const BulkRecord& record, Range part) { return !touches(record, part, ~std::uint64_t{0}); }

bool isConcurrent(const BulkRecord& record) {
  return record.thread != running->id && record.epoch >= machine.happensBefore[record.thread];
}

void erase(BulkRecord& record, Range part) {
  forEachLine(part, [&](std::size_t index, std::uint64_t mask) {
    if ((record.bits[index] & mask) != 0) setJournaled(&record.bits[index], record.bits[index] & ~mask);
  });
}

/// Oldest first, so that the cell's list stays in order.
void moveToCell(std::uint64_t head, ShadowPage& page, Cell& cell, std::uintptr_t word) {
  if (head == 0) return;
  BulkRecord& record = bulkRecords[head - 1];
  moveToCell(record.next, page, cell, word);
  const auto bytes =
      static_cast<std::uint8_t>(record.bits[word % kPageBytes / kLineBytes] >> word % kLineBytes);
  if (bytes == 0) return;
  erase(record, {word, word + 8});
  const std::uint32_t added = addPlainRecord(
      {record.epoch, page.plainList(cell), record.origin, record.thread, bytes, record.writes});
  setJournaled(&cell, pack(added, cell.atomic));
}

void moveToCells(const BulkRecord& record, ShadowPage& page, Range part) {
  forEachWord(part.begin, part.size(), [&](std::uintptr_t word, std::uint8_t /*bytes*/) {
    if (touches(record, {word, word + 8})) page.cell(word);
  });
}

/// Whether the list has nothing but the start of a lifetime that happens before now.
bool isBlank(std::uint32_t head) {
  if (head == 0) return true;
  const AccessRecord& record = accessRecords[head];
  return record.boundary != Boundary::None && record.next == 0 && !isConcurrent(record, running->id);
}

inline bool isBlank(const ShadowPage& page, Range part) {
  if (page.cells == nullptr) return isBlank(page.plainList({}));
  for (std::uintptr_t word = alignDown(part.begin, 8); word < part.end; word += 8) {
    const Cell& cell = cellAsItIs(page, word);
    if (cell.atomicBytes != 0 || cell.racyBytes != 0 || cell.readByRule || !isBlank(page.plainList(cell)))
      return false;
  }
  return true;
}

bool supersedes(const BulkRecord& newer, const BulkRecord& older) {
  return newer.thread == older.thread && newer.writes >= older.writes &&
         std::ranges::equal(newer.bits, older.bits,
                            [](auto ours, auto theirs) { return (theirs & ~ours) == 0; });
}

/// Unlinks the records that later ones supersede, and counts the rest.
std::size_t prune(ShadowPage& page) {
  std::size_t kept = 0;
  for (std::uint64_t* link = &page.bulk; *link != 0;) {
    BulkRecord& record = bulkRecords[*link - 1];
    if (findBulk(page.bulk, [&](const BulkRecord& other) { return supersedes(other, record); }) != &record) {
      setJournaled(link, record.next);
    } else {
      link = &record.next;
      ++kept;
    }
  }
  return kept;
}

}  // namespace

Cell& ShadowPage::prepareCell(std::uintptr_t at) {
  if (cells == nullptr) cells = new Cell[kCells];
  Cell& cell = cells[at / 8 % kCells];
  moveToCell(bulk, *this, cell, alignDown(at, 8));
  return cell;
}

bool noteInBulk(ShadowPage& page, Range part, const MemoryAccess& access) {
  const Thread& self = *running;
  const std::uint64_t origin = originOf(access.pc);
  BulkRecord* own = nullptr;
  bool isAlone = true;
  for (std::uint64_t index = page.bulk; index != 0; index = bulkRecords[index - 1].next) {
    BulkRecord& record = bulkRecords[index - 1];
    if (record.thread == self.id && record.epoch == self.epoch) {
      if (record.writes == access.writes && record.origin == origin) own = &record;
      if (record.writes >= access.writes && covers(record, part)) return true;
      // A repeated write must not count as progress, but a read may as well be recorded twice.
      if (own != nullptr && own->isAlone && !access.writes) break;
    } else if (isConcurrent(record)) {
      isAlone = false;
      if ((record.writes || access.writes) && touches(record, part)) return false;
    }
  }
  if (!isBlank(page, part)) return false;

  if (own == nullptr && prune(page) == kMaxRecordsOfPage) {
    for (std::uintptr_t word = page.address; word < page.address + kPageBytes; word += 8) page.cell(word);
    setJournaled(&page.bulk, 0);
    return false;
  }
  if (own == nullptr) {
    own = &bulkRecords.push({page.bulk, origin, self.epoch, self.id, access.writes, isAlone});
    setJournaled(&page.bulk, bulkRecords.size());
  }
  forEachLine(part, [&](std::size_t index, std::uint64_t mask) { own->bits[index] |= mask; });
  if (access.writes) ++running->progress;
  return true;
}

void exposeBulk(ShadowPage& page, Range part) {
  for (std::uint64_t index = page.bulk; index != 0; index = bulkRecords[index - 1].next) {
    if (isConcurrent(bulkRecords[index - 1])) moveToCells(bulkRecords[index - 1], page, part);
  }
}

void forgetBulk(ShadowPage& page, Range part) {
  if (part.size() == kPageBytes) return setJournaled(&page.bulk, 0);
  for (std::uint64_t index = page.bulk; index != 0; index = bulkRecords[index - 1].next)
    erase(bulkRecords[index - 1], part);
}

}  // namespace heddle
