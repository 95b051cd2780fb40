// What the keepers of access records share.
#pragma once

#include "runtime/memory/access_faults.hpp"
#include "runtime/memory/heap.hpp"

namespace heddle {

constexpr std::uint64_t pack(std::uint32_t low, std::uint32_t high) {
  return low | std::uint64_t{high} << 32;
}

inline bool isConcurrent(const AccessRecord& record, ThreadId self) {
  return record.thread != self && record.epoch >= machine.happensBefore[record.thread];
}

inline std::uint64_t originOf(std::uintptr_t pc) {
  return machine.options.keepsTraces ? kTraceBit | saveTrace() : pc;
}

/// Member by member: a wider copy of a record that has just been built stalls the processor.
[[gnu::always_inline]] inline std::uint32_t addRecord(const AccessRecord& record) {
  if (accessRecords.empty()) [[unlikely]]
    accessRecords.push({});
  AccessRecord& added = *accessRecords.extend(1);
  added.epoch = record.epoch;
  added.next = record.next;
  added.origin = record.origin;
  added.thread = record.thread;
  added.bytes = record.bytes;
  added.writes = record.writes;
  added.atomic = record.atomic;
  added.boundary = record.boundary;
  added.sizeClass = record.sizeClass;
  return accessRecords.size() - 1;
}

inline Backtrace stackOf(const AccessRecord& record) {
  return (record.origin & kTraceBit) != 0 ? loadTrace(static_cast<std::uint32_t>(record.origin))
                                          : Backtrace{Frame{.pc = record.origin - 1}};
}

}  // namespace heddle
