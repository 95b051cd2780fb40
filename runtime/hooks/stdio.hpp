// The C library's streams and directories, for the calls that use them.
#pragma once

#include <dirent.h>

#include <cstdint>
#include <cstdio>

namespace heddle {

/// The lock that the C library takes on one of its objects, for the length of a call.
class LibraryLock {
 public:
  LibraryLock() = default;
  /// Checks that the object is alive. The search sees the lock only if `isExplored`.
  LibraryLock(const void* object, bool isExplored, std::uintptr_t pc);
  LibraryLock(const LibraryLock&) = delete;
  LibraryLock& operator=(const LibraryLock&) = delete;
  ~LibraryLock();

  /// Whether the object is on the test's heap, where all that it comes to own must be too.
  [[nodiscard]] bool isTests() const;

 private:
  const void* object_ = nullptr;
  bool isHeld_ = false;
};

/// Notes what a call does to the flags that tell of a stream's end or error, which `feof_unlocked` may read
/// inline. The stream may be null.
class StreamFlags {
 public:
  StreamFlags(FILE* stream, std::uintptr_t pc)
      : stream_(stream), pc_(pc), before_(stream == nullptr ? 0 : stream->_flags) {}
  void noteChange() const;

 private:
  FILE* stream_;
  std::uintptr_t pc_;
  int before_;
};

enum class StreamUse : bool { Locked, Unlocked };

/// A null stream stands for all of them, as in `fflush`.
LibraryLock useStream(FILE* stream, StreamUse use, std::uintptr_t pc);
/// Orders a call that may reach the stream's file with the others on real files.
void orderStream(FILE* stream, bool reads, bool flushes);
LibraryLock useDirectory(DIR* directory, std::uintptr_t pc);
/// As `orderStream`.
void orderDirectory(DIR* directory);
/// Checks the writes with which a stream in memory tells of its text.
void noteFlush(const FILE* stream, std::uintptr_t pc);
/// Those that the test has opened.
void flushStreams();

/// Whether output or a flush now writes to the stream's file. A standard stream is taken to be a terminal.
bool reachesFile(FILE* stream, bool flushes);

}  // namespace heddle
