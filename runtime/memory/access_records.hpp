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

/// To be filled in place: a copy of a record that has just been built byte by byte stalls the processor.
inline AccessRecord* newRecord() {
  if (accessRecords.empty()) [[unlikely]]
    accessRecords.push({});
  return accessRecords.extend(1);
}

inline std::uint32_t addRecord(const AccessRecord& record) {
  *newRecord() = record;
  return accessRecords.size() - 1;
}

inline Backtrace stackOf(const AccessRecord& record) {
  return (record.origin & kTraceBit) != 0 ? loadTrace(static_cast<std::uint32_t>(record.origin))
                                          : Backtrace{Frame{.pc = record.origin - 1}};
}

}  // namespace heddle
