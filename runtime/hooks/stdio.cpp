// The C library's streams and directories. One that the test opens lies on the test's heap, buffer and all,
// so it has a lifetime like any block, and checkpoints restore it. Its descriptor is an ordinary one.
#include "runtime/hooks/stdio.hpp"

#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "runtime/hooks/binding.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/kernel/imports.hpp"
#include "runtime/kernel/real_files.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/heap.hpp"

extern "C" {
void _IO_doallocbuf(FILE*);
void _IO_un_link(FILE*);
int heddle_hook_open(const char* path, int flags, int mode);
int heddle_hook_close(int descriptor);
}

namespace heddle {
namespace {

/// Takes the place of the C library's list, which no checkpoint restores.
struct OpenStream {
  FILE* stream;  ///< Null once it is closed.
  OpenStream* next;
  void** text = nullptr;  ///< Of a stream in memory: what each flush writes.
  std::size_t* size = nullptr;
};
OpenStream* openStreams = nullptr;

bool isOnTestsHeap(const void* object) { return kArena.contains(addressOf(object)); }

// A lock's state is its owner's token, and above that the depth of recursion.
constexpr Value kStreamLockLevel = 1 << 16;

void* lockOf(const void* object) { return pointerTo(addressOf(object) | kVirtualBit); }

Outcome takeStreamLock(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  if (read == 0) return becomes(operation.operand);
  return read % kStreamLockLevel == operation.operand ? becomes(read + kStreamLockLevel) : kBlocks;
}

Outcome giveStreamLockBack(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  if (read % kStreamLockLevel != operation.operand) return {};
  return becomes(read >= kStreamLockLevel ? read - kStreamLockLevel : 0);
}

// Scripts of format 1 have no steps for these locks.
int lockLibraryObject(const void* object, Patience patience) {
  if (replaysFormatOne()) return 0;
  return acquire<takeStreamLock>(lockOf(object), Action::Lock, Order::Acquire, patience, running->token);
}

bool unlockLibraryObject(const void* object, bool continuesStep) {
  if (replaysFormatOne()) return true;
  return updateState(addressOf(lockOf(object)), Action::Unlock, Order::Release, continuesStep, running->token,
                     giveStreamLockBack)
      .wrote();
}

/// Makes `open()` allocate for the test, on behalf of the running hook.
template <typename Open>
auto onTestsHeap(Open open) {
  const LentHeap heap(addressOf(__builtin_frame_address(0)));
  return open();
}

FILE* listedInMemory(FILE* stream, void** text, std::size_t* size) {
  if (stream == nullptr) return nullptr;
  stream->_fileno = -1;
  setJournaled(&openStreams, addressOf(makeInternal(OpenStream{stream, openStreams, text, size})));
  return stream;
}

/// One that `setvbuf` was given has to last as long as the stream.
void noteOwnBuffer(const FILE* stream, std::uintptr_t pc) {
  constexpr int kUserBuffer = 1;  // glibc's _IO_USER_BUF.
  if ((stream->_flags & kUserBuffer) != 0 && stream->_IO_buf_base != nullptr)
    noteRange(stream->_IO_buf_base, 1, false, pc);
}

FILE* listed(FILE* stream) {
  if (stream == nullptr) return nullptr;
  _IO_un_link(stream);
  setStateWord(&openStreams, addressOf(makeInternal(OpenStream{stream, openStreams})));
  // Threads write in no explored order, so none of them may be the one that allocates.
  if (__freadable(stream) == 0) onTestsHeap([&] { _IO_doallocbuf(stream); });
  return stream;
}

/// -1 for a mode that `fopen` rejects.
int flagsOfMode(std::string_view mode) {
  mode = mode.substr(0, mode.find(','));
  const auto has = [&](char letter) { return mode.find(letter) != std::string_view::npos; };
  if (mode.empty() || std::string_view("rwa").find(mode[0]) == std::string_view::npos) return -1;
  const int access = has('+') ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
  const int creation = mode[0] == 'r' ? 0 : O_CREAT | (mode[0] == 'w' ? O_TRUNC : O_APPEND);
  return access | creation | (has('x') ? O_EXCL : 0) | (has('e') ? O_CLOEXEC : 0);
}

// A direct run may also end when its last thread does.
[[gnu::destructor]] void flushAtExit() {
  if (!machine.options.explored) flushStreams();
}

}  // namespace

LibraryLock::LibraryLock(const void* object, bool isExplored, std::uintptr_t pc)
    : object_(object),
      isHeld_(isExplored && machine.program.threads > 1 && running->quiet == 0 && !inRule()) {
  if (isHeld_) lockLibraryObject(object, {});
  noteRange(object, 1, false, pc);
}

LibraryLock::~LibraryLock() {
  if (isHeld_) unlockLibraryObject(object_, true);
}

bool LibraryLock::isTests() const { return isOnTestsHeap(object_); }

// The flags begin a stream. Their first byte stands for its lifetime, and is read without the lock.
void StreamFlags::noteChange() const {
  const int changed = stream_ == nullptr ? 0 : (stream_->_flags ^ before_) & (_IO_EOF_SEEN | _IO_ERR_SEEN);
  if (changed == 0 || __freadable(stream_) == 0) return;
  if (!replaysFormatOne()) noteWritten(reinterpret_cast<char*>(stream_) + 1, 1, pc_);
  if (stream_ != stdin || kernel::isRedirected(STDIN_FILENO)) return;
  stream_->_flags ^= changed;
  setStateWord(stream_, wordAt(addressOf(stream_)) ^ changed);
}

// The order of calls is explored where the test can tell: on a stream that it reads, may hold locked, or
// whose file it could read.
LibraryLock useStream(FILE* stream, StreamUse use, std::uintptr_t pc) {
  if (stream == nullptr) return flushStreams(), LibraryLock();
  const bool isLocked =
      use == StreamUse::Locked && __fsetlocking(stream, FSETLOCKING_QUERY) == FSETLOCKING_INTERNAL;
  if (!isLocked) noteRange(stream, 1, true, pc);
  if (!isOnTestsHeap(stream) && stream->_IO_buf_base == nullptr) _IO_doallocbuf(stream);
  noteOwnBuffer(stream, pc);
  const bool isRead = __freadable(stream) != 0;
  if (isRead) unprotect({addressOf(stream->_IO_buf_base), addressOf(stream->_IO_buf_end)});
  const bool isReadBack = isOnTestsHeap(stream) && (stream->_fileno < 0 || kernel::imports().readsFiles);
  return {stream, isLocked && (isRead || isReadBack || importsStreamLocks()), pc};
}

LibraryLock useDirectory(DIR* directory, std::uintptr_t pc) {
  noteInput();
  noteRange(directory, 1, false, pc);
  if (isOnTestsHeap(directory))
    unprotect({addressOf(directory), addressOf(directory) + sizeOfBlock(directory)});
  return {directory, true, pc};
}

// The first entry fetches them all, unless there are very many.
void orderDirectory(DIR* directory) {
  if (isOnTestsHeap(directory) && telldir(directory) == 0) kernel::orderRealFiles(-1, kernel::FileUse::Reads);
}

bool reachesFile(FILE* stream, bool flushes) {
  if (stream == nullptr || stream->_fileno < 0) return false;
  if (!isOnTestsHeap(stream)) return true;
  return flushes ? __fpending(stream) != 0 : __flbf(stream) != 0 || __fbufsize(stream) <= 1;
}

// What a full buffer holds back is in no file yet.
void orderStream(FILE* stream, bool reads, bool flushes) {
  if (stream == nullptr || stream->_fileno < 0) return;
  if (!isOnTestsHeap(stream) && !kernel::isRedirected(stream->_fileno)) return;
  kernel::noteFileUse(kernel::FileUse::Writes);
  if (reads) kernel::orderRealFiles(stream->_fileno, kernel::FileUse::Reads);
  if (reachesFile(stream, reads || flushes)) kernel::orderRealFiles(stream->_fileno, kernel::FileUse::Writes);
}

void noteFlush(const FILE* stream, std::uintptr_t pc) {
  for (const OpenStream* open = openStreams; open != nullptr; open = open->next) {
    if (stream == nullptr || open->stream != stream || open->text == nullptr) continue;
    noteRange(open->text, sizeof(void*), true, pc);
    noteRange(open->size, sizeof(std::size_t), true, pc);
  }
}

void flushStreams() {
  for (const OpenStream* open = openStreams; open != nullptr; open = open->next) {
    if (open->stream == nullptr || open->stream->_fileno < 0) continue;
    kernel::noteFileUse(kernel::FileUse::Writes);
    std::fflush(open->stream);
  }
}

HEDDLE_HOOK(FILE*, fdopen, (int descriptor, const char* mode)) {
  noteText(mode, hookCaller());
  kernel::useRealFile(descriptor, "fdopen", kernel::FileUse::Other);
  return listed(onTestsHeap([&] { return heddle_real_fdopen(descriptor, mode); }));
}

HEDDLE_HOOK(FILE*, fopen, (const char* path, const char* mode)) {
  noteText(path, hookCaller());
  const int flags = flagsOfMode(mode);
  if (flags < 0) return errno = EINVAL, nullptr;
  const int descriptor = heddle_hook_open(path, flags, 0666);
  if (descriptor < 0) return nullptr;
  FILE* stream = heddle_hook_fdopen(descriptor, mode);
  if ((flags & (O_APPEND | O_ACCMODE)) == (O_APPEND | O_WRONLY)) std::fseek(stream, 0, SEEK_END);
  return stream;
}

HEDDLE_HOOK(FILE*, tmpfile, ()) {
  const int descriptor = heddle_hook_open(P_tmpdir, O_RDWR | O_TMPFILE | O_EXCL, 0600);
  return descriptor < 0 ? nullptr : heddle_hook_fdopen(descriptor, "w+");
}

HEDDLE_HOOK(FILE*, fmemopen, (void* buffer, std::size_t size, const char* mode)) {
  if (buffer != nullptr) {
    noteRange(buffer, size, (flagsOfMode(mode) & O_ACCMODE) != O_RDONLY, hookCaller());
    noteCaveat("{line} calls fmemopen, whose later accesses to the buffer are not checked");
  }
  return listed(onTestsHeap([&] { return heddle_real_fmemopen(buffer, size, mode); }));
}
HEDDLE_HOOK(FILE*, fopencookie, (void* cookie, const char* mode, cookie_io_functions_t functions)) {
  return listed(onTestsHeap([&] { return heddle_real_fopencookie(cookie, mode, functions); }));
}

// The C library doesn't list these, or set their descriptor.
HEDDLE_HOOK(FILE*, open_memstream, (void** text, std::size_t* size)) {
  return listedInMemory(onTestsHeap([&] { return heddle_real_open_memstream(text, size); }), text, size);
}
HEDDLE_HOOK(FILE*, open_wmemstream, (void** text, std::size_t* size)) {
  return listedInMemory(onTestsHeap([&] { return heddle_real_open_wmemstream(text, size); }), text, size);
}

HEDDLE_HOOK(int, fclose, (FILE * stream)) {
  const LibraryLock lock(stream, importsStreamLocks(), hookCaller());
  if (!isOnTestsHeap(stream)) {
    // It was there before the test, and has to be there for the next execution.
    noteRange(stream, 1, true, hookCaller());
    return machine.solo || !machine.options.explored ? heddle_real_fclose(stream) : std::fflush(stream);
  }
  noteOwnBuffer(stream, hookCaller());
  noteFlush(stream, hookCaller());
  for (OpenStream* open = openStreams; open != nullptr; open = open->next) {
    if (open->stream == stream) open->stream = nullptr;
  }
  orderStream(stream, false, true);
  // The C library closes a copy, since the next execution may need the descriptor itself.
  const int descriptor = stream->_fileno;
  if (const OutsideTest outside; descriptor >= 0) stream->_fileno = dup(descriptor);
  const CallState call = running->call;
  const int result = onTestsHeap([&] { return heddle_real_fclose(stream); });
  running->call = call;
  return descriptor >= 0 && heddle_hook_close(descriptor) != 0 ? EOF : result;
}

HEDDLE_HOOK(DIR*, fdopendir, (int descriptor)) {
  return onTestsHeap([&] { return heddle_real_fdopendir(descriptor); });
}

HEDDLE_HOOK(DIR*, opendir, (const char* path)) {
  noteText(path, hookCaller());
  const int descriptor = heddle_hook_open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
  return descriptor < 0 ? nullptr : heddle_hook_fdopendir(descriptor);
}

HEDDLE_HOOK(int, closedir, (DIR * directory)) {
  if (directory == nullptr) return errno = EINVAL, -1;
  noteRange(directory, 1, true, hookCaller());
  if (!isOnTestsHeap(directory)) return 0;
  const int descriptor = dirfd(directory);
  release(directory);
  return heddle_hook_close(descriptor);
}

HEDDLE_HOOK(void, flockfile, (FILE * stream)) {
  lockLibraryObject(stream, {});
  noteRange(stream, 1, false, hookCaller());
}

HEDDLE_HOOK(int, ftrylockfile, (FILE * stream)) {
  noteRange(stream, 1, false, hookCaller());
  return lockLibraryObject(stream, {Patience::Never});
}

HEDDLE_HOOK(void, funlockfile, (FILE * stream)) {
  noteRange(stream, 1, false, hookCaller());
  if (!unlockLibraryObject(stream, false))
    fail(ViolationKind::Misuse, "unlocks a stream that this thread does not hold");
}

}  // namespace heddle
