// The calls that any descriptor takes, and those that open real files.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/calls/named_files.hpp"
#include "runtime/kernel/real_files.hpp"
#include "runtime/kernel/transfers.hpp"

namespace heddle::kernel {
namespace {

/// Those of `F_SETFL` that mean something on a modelled object, or nothing at all.
constexpr std::uint32_t kSettableFlags = O_NONBLOCK | O_APPEND;

Result setStatusFlags(Call& call, int number, Descriptor descriptor, std::uint32_t mask,
                      std::uint32_t flags) {
  const auto set = [](Transaction& transaction) -> Result {
    std::uint32_t& status = transaction.object()->description.statusFlags;
    status =
        (status & ~transaction.request.argument) | (transaction.request.flags & transaction.request.argument);
    return 0;
  };
  const Result result =
      call.submitOn(number, descriptor, {.procedure = set, .flags = flags, .argument = mask}, 0).result;
  Descriptor hinted = descriptor;
  hinted.seemsNonBlocking = (flags & O_NONBLOCK) != 0;
  if (result == 0) replaceDescriptor(number, descriptor, hinted);
  return result;
}

Result setCloseOnExec(int number, Descriptor descriptor, bool closes) {
  Descriptor changed = descriptor;
  changed.closesOnExec = closes;
  replaceDescriptor(number, descriptor, changed);
  return 0;
}

bool isNamedPipe(int folder, const char* path) {
  const OutsideTest outside;
  struct stat status {};
  fstatat(folder, path, &status, 0);
  return S_ISFIFO(status.st_mode) && !std::string_view(path).starts_with("/dev/");
}

int openTemporary(const char* call, char* pattern, int suffix, int flags) {
  noteText(pattern, hookCaller());
  noteRange(pattern, std::strlen(pattern), true, hookCaller());
  unprotect({addressOf(pattern), addressOf(pattern) + std::strlen(pattern)});
  const auto open = [&] {
    requireLeaveToChangeFiles();
    const int descriptor = mkostemps(pattern, suffix, flags);
    if (descriptor >= 0) noteTemporaryFile(pattern);
    return descriptor;
  };
  return returning(openRealFile(Call(call), flags, std::ref(open)));
}

}  // namespace

HEDDLE_HOOK(int, openat, (int folder, const char* path, int flags, int mode)) {
  noteText(path, hookCaller());
  testCancel();
  const auto mayExist = [&] {
    if (usesRealKernel()) return true;
    if (isKnownAbsent(path, flags)) return false;
    leaveToWorker();
    if (isNamedPipe(folder, path)) refuse("a named pipe is not modelled: have the test make one with pipe");
    return true;
  };
  const auto open = [&] {
    noteNamedFile(folder, path,
                  {(flags & O_ACCMODE) != O_WRONLY || (flags & O_EXCL) != 0,
                   (flags & (O_ACCMODE | O_CREAT)) != O_RDONLY, (flags & O_TRUNC) != 0,
                   (flags & O_TMPFILE) == O_DIRECTORY});
    const int descriptor = heddle_real_openat(folder, path, flags, mode);
    if (descriptor < 0 && errno == ENOENT && onlyReads(flags)) noteAbsence(path, flags), errno = ENOENT;
    return descriptor;
  };
  return returning(openNamedFile(Call("open"), flags, std::ref(mayExist), std::ref(open)));
}
HEDDLE_HOOK(int, open, (const char* path, int flags, int mode)) {
  return heddle_hook_openat(AT_FDCWD, path, flags, mode);
}
HEDDLE_HOOK(int, creat, (const char* path, int mode)) {
  return heddle_hook_open(path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}
HEDDLE_HOOK(int, mkstemp, (char* pattern)) { return openTemporary("mkstemp", pattern, 0, 0); }
HEDDLE_HOOK(int, mkostemp, (char* pattern, int flags)) {
  return openTemporary("mkostemp", pattern, 0, flags);
}
HEDDLE_HOOK(int, mkstemps, (char* pattern, int suffix)) {
  return openTemporary("mkstemps", pattern, suffix, 0);
}

HEDDLE_HOOK(int, fstat, (int number, struct stat* status)) {
  Call call("fstat", {addressOf(status)});
  const Descriptor descriptor = call.lookUp(number, LoopPoint::No);
  const auto typeOf = [](Transaction& transaction) -> Result { return transaction.object()->fileType(); };
  struct stat found {};
  if (descriptor.isReal()) orderRealFiles(number, FileUse::Reads), noteLookAtOpenFile(number);
  const Result result = descriptor.isReal()
                            ? resultOf(heddle_real_fstat(number, &found))
                            : call.submitOn(number, descriptor, {.procedure = typeOf}, -EBADF).result;
  if (result < 0) return returning(result);
  if (!descriptor.isReal())
    found = {
        .st_nlink = 1, .st_mode = static_cast<mode_t>(result | S_IRUSR | S_IWUSR), .st_blksize = kPageBytes};
  copyOut(status, found);
  return 0;
}

HEDDLE_HOOK(off_t, lseek, (int number, off_t offset, int whence)) {
  if (Call("lseek").lookUp(number, LoopPoint::No).kind == Descriptor::Kind::Object) return returning(-ESPIPE);
  orderRealFiles(number, FileUse::Other);
  noteInput();
  return heddle_real_lseek(number, offset, whence);
}

HEDDLE_HOOK(int, isatty, (int number)) {
  const Descriptor::Kind kind = Call("isatty").lookUp(number, LoopPoint::No).kind;
  if (kind != Descriptor::Kind::Object) return heddle_real_isatty(number);
  errno = ENOTTY;
  return 0;
}

HEDDLE_HOOK(int, close, (int number)) {
  testCancel();
  return returning(Call("close").close(number));
}

HEDDLE_HOOK(int, dup, (int number)) {
  return usesRealKernel() ? heddle_real_dup(number) : returning(Call("dup").duplicate(number, 0, false));
}
HEDDLE_HOOK(int, dup3, (int number, int target, int flags)) {
  if (usesRealKernel()) return heddle_real_dup3(number, target, flags);
  if (number == target || (flags & ~O_CLOEXEC) != 0) return returning(-EINVAL);
  return returning(Call("dup2", {static_cast<unsigned>(target)}).duplicateTo(number, target, flags != 0));
}
HEDDLE_HOOK(int, dup2, (int number, int target)) {
  if (number != target) return heddle_hook_dup3(number, target, 0);
  return Call("dup2").lookUp(number).kind == Descriptor::Kind::Closed ? returning(-EBADF) : number;
}

HEDDLE_HOOK(ssize_t, read, (int number, void* buffer, std::size_t size)) {
  Call call("read", {addressOf(buffer), size});
  const iovec part{buffer, size};
  return returning<ssize_t>(readFrom(call, number, {.parts = {&part, 1}}).result);
}
HEDDLE_HOOK(ssize_t, readv, (int number, const iovec* parts, int count)) {
  Call call("readv", {addressOf(parts), static_cast<unsigned>(count)});
  const auto all = readParts(parts, count);
  return returning<ssize_t>(all ? readFrom(call, number, {.parts = *all}).result : -EINVAL);
}
HEDDLE_HOOK(ssize_t, write, (int number, const void* buffer, std::size_t size)) {
  Call call("write", {addressOf(buffer), size});
  const iovec part{const_cast<void*>(buffer), size};
  return returning<ssize_t>(writeTo(call, number, {.parts = {&part, 1}}));
}
HEDDLE_HOOK(ssize_t, writev, (int number, const iovec* parts, int count)) {
  Call call("writev", {addressOf(parts), static_cast<unsigned>(count)});
  const auto all = readParts(parts, count);
  return returning<ssize_t>(all ? writeTo(call, number, {.parts = *all}) : -EINVAL);
}

HEDDLE_HOOK(ssize_t, pread, (int number, void* buffer, std::size_t size, off_t offset)) {
  useRealFile(number, "pread", FileUse::Reads);
  unprotect({addressOf(buffer), addressOf(buffer) + size});
  const ssize_t count = heddle_real_pread(number, buffer, size, offset);
  if (count > 0) noteRange(buffer, count, true, hookCaller()), noteInput();
  return count;
}
HEDDLE_HOOK(ssize_t, pwrite, (int number, const void* buffer, std::size_t size, off_t offset)) {
  noteRange(buffer, size, false, hookCaller());
  useRealFile(number, "pwrite", FileUse::Writes);
  return heddle_real_pwrite(number, buffer, size, offset);
}

HEDDLE_HOOK(int, fcntl, (int number, int command, std::uintptr_t argument)) {
  if (usesRealKernel()) return heddle_real_fcntl(number, command, argument);
  const bool takesValue = command != F_GETFD && command != F_GETFL && command != F_GETPIPE_SZ;
  const int value = takesValue ? static_cast<int>(argument) : 0;
  Call call("fcntl", {static_cast<unsigned>(command), static_cast<unsigned>(value)});
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) {
    return returning(value < 0 ? -EINVAL : call.duplicate(number, value, command == F_DUPFD_CLOEXEC));
  }
  const Descriptor descriptor = call.lookUp(number);
  if (descriptor.kind == Descriptor::Kind::Closed) return returning(-EBADF);
  if (command == F_SETPIPE_SZ || command == F_GETPIPE_SZ) {
    const auto resize = [](Transaction& transaction) {
      const Request& request = transaction.request;
      return transaction.object()->resize(transaction.domain, request.flags == F_SETPIPE_SZ
                                                                  ? std::optional<std::uint32_t>(request.size)
                                                                  : std::nullopt);
    };
    const Request request{
        .procedure = resize, .size = static_cast<unsigned>(value), .flags = static_cast<unsigned>(command)};
    return returning(call.submitOn(number, descriptor, request, -EBADF).result);
  }
  if (command < F_GETFD || command > F_SETFL || (command == F_SETFL && (value & O_ASYNC) != 0)) {
    refuse(
        fmt::format("fcntl is modelled only for duplicates, a pipe's size and flags other than O_ASYNC, not "
                    "for command {}: "
                    "between threads, use a mutex in place of a lock on a file",
                    command));
  }
  if (descriptor.kind == Descriptor::Kind::Foreign || (descriptor.isReal() && command >= F_GETFL)) {
    return heddle_real_fcntl(number, command, argument);
  }
  if (command == F_GETFD) return descriptor.closesOnExec ? FD_CLOEXEC : 0;
  if (command == F_SETFD) return returning(setCloseOnExec(number, descriptor, (value & FD_CLOEXEC) != 0));
  if (command == F_SETFL) return returning(setStatusFlags(call, number, descriptor, kSettableFlags, value));
  const auto get = [](Transaction& transaction) -> Result {
    return transaction.object()->description.statusFlags;
  };
  return returning(call.submitOn(number, descriptor, {.procedure = get}, 0).result);
}

HEDDLE_HOOK(int, ioctl, (int number, unsigned command, int* argument)) {
  if (usesRealKernel()) return heddle_real_ioctl(number, command, argument);
  Call call("ioctl", {command});
  const Descriptor descriptor = call.lookUp(number);
  if (descriptor.kind == Descriptor::Kind::Closed) return returning(-EBADF);
  // No descriptor is a terminal, wherever the test's output goes.
  if (command == TCGETS || command == TIOCGWINSZ) return returning(-ENOTTY);
  if (command != FIOCLEX && command != FIONCLEX && command != FIONBIO && command != FIONREAD) {
    refuse(
        fmt::format("ioctl is modelled only for FIONBIO, FIONREAD, FIOCLEX and FIONCLEX, not for {:#x}: "
                    "put a stand-in for the device in the test",
                    command));
  }
  const bool isOfNumber = command == FIOCLEX || command == FIONCLEX;
  if (isOfNumber && descriptor.kind != Descriptor::Kind::Foreign) {
    return returning(setCloseOnExec(number, descriptor, command == FIOCLEX));
  }
  if (command == FIONREAD && descriptor.isReal())
    copyOut(argument, 0), orderRealFiles(number, FileUse::Reads);
  if (descriptor.isReal()) return heddle_real_ioctl(number, command, argument);
  if (command == FIONBIO) {
    return returning(
        setStatusFlags(call, number, descriptor, O_NONBLOCK, copyIn(argument) != 0 ? O_NONBLOCK : 0));
  }
  const auto count = [](Transaction& transaction) {
    return transaction.object()->unreadBytes(transaction.domain);
  };
  const Result unread = call.submitOn(number, descriptor, {.procedure = count}, 0).result;
  if (unread >= 0) copyOut(argument, static_cast<int>(unread));
  return returning(std::min<Result>(unread, 0));
}

}  // namespace heddle::kernel
