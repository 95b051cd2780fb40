#include "runtime/hooks/library/stream_buffers.hpp"

#include <algorithm>
#include <ios>
#include <span>

#include "runtime/hooks/cpp_library.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle {
namespace {

/// They follow the virtual table.
std::span<const std::uintptr_t> positionsOf(const void* buffer) {
  return {static_cast<const std::uintptr_t*>(buffer) + 1, 6};
}

bool hasArea(const void* buffer) {
  return std::ranges::any_of(positionsOf(buffer), [](std::uintptr_t position) { return position != 0; });
}

/// Whether it moves characters as the library's buffer for a string or a file does. One that the test has
/// written may have a lock.
bool hasNoLock(const void* buffer) {
  static const auto tables = findInTestsLibrary("_ZTVNSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEEE",
                                                "_ZTVSt13basic_filebufIcSt11char_traitsIcEE");
  // From `xsgetn` to `overflow`. A table's symbol lies two words before its first function.
  const auto transfersOf = [](std::uintptr_t table) { return std::span(pointerTo<Word>(table) + 8, 6); };
  return std::ranges::any_of(tables, [&](std::uintptr_t table) {
    return std::ranges::equal(transfersOf(table + 2 * sizeof(void*)), transfersOf(wordAt(addressOf(buffer))));
  });
}

/// With no area, the base class only calls the virtual function for one character.
void noteTransferByBase(std::uintptr_t pc, const void* buffer) {
  if (hasArea(buffer) || hasNoLock(buffer)) notePositions(pc, buffer);
}

}  // namespace

void notePositions(std::uintptr_t pc, const void* buffer) {
  noteRange(buffer, sizeof(void*), false, pc);
  noteRange(positionsOf(buffer).data(), positionsOf(buffer).size_bytes(), true, pc);
}

void noteBufferUse(std::uintptr_t pc, const void* buffer) {
  if (buffer == nullptr) return;
  if (hasNoLock(buffer)) return notePositions(pc, buffer);
  noteRange(buffer, sizeof(void*), false, pc);
  if (modules.cppLibrary.contains(addressOf(buffer))) return;
  // A loop that moves the positions has not stuttered.
  noteUnseenWrite(addressOf(positionsOf(buffer).data()), positionsOf(buffer).size_bytes());
  if (running->quiet == 0 && hasArea(buffer) && liveThreads() > 1 &&
      !modules.cppLibrary.contains(wordAt(addressOf(buffer))))
    noteCaveat("{line} uses a stream buffer with a put or get area, whose use by the library is not checked");
}

// Inlined code, such as `sputn`, reaches the virtual functions through the library's tables.
#define HEDDLE_TRANSFER(symbol, note)                                                       \
  HEDDLE_BEFORE_LIBRARY(symbol, "GLIBCXX_3.4", long, (void* buffer, char* text, long size), \
                        (buffer, text, size), note(HEDDLE_LIBRARY_CALLER, buffer))
#define HEDDLE_BUFFER_MEMBER(symbol, version, result, parameters, arguments) \
  HEDDLE_BEFORE_LIBRARY(symbol, version, result, parameters, arguments,      \
                        notePositions(HEDDLE_LIBRARY_CALLER, buffer))
#define HEDDLE_SEEKS(type, version)                                                                     \
  HEDDLE_BUFFER_MEMBER(type##7seekoffElSt12_Ios_SeekdirSt13_Ios_Openmode, version, std::streampos,      \
                       (void* buffer, long offset, int from, int mode), (buffer, offset, from, mode));  \
  HEDDLE_BUFFER_MEMBER(type##7seekposESt4fposI11__mbstate_tESt13_Ios_Openmode, version, std::streampos, \
                       (void* buffer, std::streampos position, int mode), (buffer, position, mode))

HEDDLE_TRANSFER(_ZNSt15basic_streambufIcSt11char_traitsIcEE6xsputnEPKcl, noteTransferByBase);
HEDDLE_TRANSFER(_ZNSt15basic_streambufIcSt11char_traitsIcEE6xsgetnEPcl, noteTransferByBase);
HEDDLE_TRANSFER(_ZNSt13basic_filebufIcSt11char_traitsIcEE6xsputnEPKcl, notePositions);
HEDDLE_TRANSFER(_ZNSt13basic_filebufIcSt11char_traitsIcEE6xsgetnEPcl, notePositions);
HEDDLE_SEEKS(_ZNSt13basic_filebufIcSt11char_traitsIcEE, "GLIBCXX_3.4");
HEDDLE_SEEKS(_ZNSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEE, "GLIBCXX_3.4.21");
HEDDLE_BUFFER_MEMBER(_ZNSt13basic_filebufIcSt11char_traitsIcEE4syncEv, "GLIBCXX_3.4", int, (void* buffer),
                     (buffer));

HEDDLE_BUFFER_MEMBER(_ZNSt13basic_filebufIcSt11char_traitsIcEE4openEPKcSt13_Ios_Openmode, "GLIBCXX_3.4",
                     void*, (void* buffer, const char* path, int mode), (buffer, path, mode));
HEDDLE_BUFFER_MEMBER(_ZNSt13basic_filebufIcSt11char_traitsIcEE5closeEv, "GLIBCXX_3.4", void*, (void* buffer),
                     (buffer));
HEDDLE_BUFFER_MEMBER(_ZNSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEE7_M_syncEPcmm, "GLIBCXX_3.4.21",
                     void, (void* buffer, char* text, std::size_t in, std::size_t out),
                     (buffer, text, in, out));

// A file's first member is its FILE, or null.
HEDDLE_BEFORE_LIBRARY(_ZNKSt12__basic_fileIcE7is_openEv, "GLIBCXX_3.4", bool, (void** file), (file),
                      noteRange(file, sizeof(void*), false, HEDDLE_LIBRARY_CALLER));
HEDDLE_BEFORE_LIBRARY(_ZNSt12__basic_fileIcE4openEPKcSt13_Ios_Openmodei, "GLIBCXX_3.4", void*,
                      (void** file, const char* path, int mode, int permissions),
                      (file, path, mode, permissions),
                      noteRange(file, sizeof(void*), true, HEDDLE_LIBRARY_CALLER));
HEDDLE_BEFORE_LIBRARY(_ZNSt12__basic_fileIcE5closeEv, "GLIBCXX_3.4", void*, (void** file), (file),
                      noteRange(file, sizeof(void*), true, HEDDLE_LIBRARY_CALLER));

}  // namespace heddle
