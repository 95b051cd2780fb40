// A file that an execution opens is closed when the search leaves that execution, and one that was open at
// the first checkpoint is put back as it stood.
#include "runtime/kernel/real_files.hpp"

#include <fmt/format.h>

#include <stdio_ext.h>

#include <bitset>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/early_files.hpp"
#include "runtime/kernel/socket_names.hpp"
#include "runtime/kernel/words.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/machine/open_files.hpp"

namespace heddle::kernel {
namespace {

EarlyFiles earlyFiles;
/// The numbers at which the real kernel has a file of the test's.
std::bitset<kDescriptors> inUse;

bool isStandardStream(int number) { return number >= 0 && number <= STDERR_FILENO; }

/// The standard streams that the test has sent to a file of its own.
std::bitset<STDERR_FILENO + 1> redirected;

/// Their buffers are the C library's, which no checkpoint restores.
template <typename Visit>
void forEachRedirected(Visit visit) {
  for (FILE* stream : {stdin, stdout, stderr}) {
    if (isRedirected(stream->_fileno)) visit(stream);
  }
}

void undoRedirection(std::uintptr_t before) {
  forEachRedirected(__fpurge);
  redirected = before;
}

/// The file that `explorer` gathers output in is not the test's.
bool isTestsFile(int number) {
  struct stat status {};
  return fstat(number, &status) == 0 && S_ISREG(status.st_mode) &&
         !pathOfDescriptor(number).starts_with("/memfd:");
}

void undoOpen(std::uintptr_t number) {
  reserveNumber(static_cast<int>(number));
  inUse[number] = false;
}

/// The handle is the number, and above it a duplicate of what was there.
void undoClose(std::uintptr_t handle) {
  const auto kept = static_cast<int>(handle >> 32);
  dup2(kept, static_cast<int>(handle));
  close(kept);
  inUse[static_cast<std::uint32_t>(handle)] = true;
}

void vacateReally(int number) {
  if (!inUse[number]) return;
  const OutsideTest outside;
  if (checkpointEra == 0) {
    earlyFiles.remove(number);
  } else if (!forgetUndo(undoOpen, number)) {
    const auto kept = static_cast<std::uintptr_t>(fcntl(number, F_DUPFD_CLOEXEC, kDescriptors));
    undoOnRestore(undoClose, kept << 32 | static_cast<unsigned>(number));
  }
  undoOpen(number);
}

void occupyReally(int number, int source) {
  const OutsideTest outside;
  dup2(source, number);
  inUse[number] = true;
  checkpointEra == 0 ? earlyFiles.add(number) : undoOnRestore(undoOpen, number);
}

bool isOrdered(int number) { return !isStandardStream(number) || redirected[number]; }

Result openOutside(const std::function<int()>& open) {
  const OutsideTest outside;
  return resultOf(open());
}

template <typename Open>
Result openInOrder(const Call& call, int flags, int lowest, FileUse use, Open open) {
  if (usesRealKernel() || inRule()) return open();
  constexpr Descriptor kChanging{.kind = Descriptor::Kind::Changing};
  const int number = call.install(kChanging, lowest);
  orderRealFiles(number, use);
  const Result opened = open();
  if (opened >= 0) {
    if (use == FileUse::Looks && isOrdered(number)) noteFileUse(FileUse::Other);
    occupyReally(number, static_cast<int>(opened));
    const OutsideTest outside;
    close(static_cast<int>(opened));
  }
  replaceDescriptor(
      number, kChanging,
      opened < 0 ? Descriptor{} : Descriptor::of(Descriptor::Kind::RealFile, 0, flags & O_CLOEXEC));
  if (opened >= 0 && (flags & (O_CREAT | O_TRUNC)) != 0) noteNewName();
  return opened < 0 ? opened : number;
}

}  // namespace

// A write's result depends only on how its descriptor was opened.
void noteFileUse(FileUse use) {
  if (checkpointEra == 0) return;
  if (use != FileUse::Looks) leaveToWorker();
  FileHistory& history = machine.program.files;
  const bool isOutput = use == FileUse::Writes || use == FileUse::Closes;
  machine.rereadsFiles |=
      isOutput ? use == FileUse::Writes && history == FileHistory::Other : history != FileHistory::Untouched;
  if (use == FileUse::Looks) return;
  // No checkpoint could put the file back, so from now on a run is repeated from an earlier one.
  if (history == FileHistory::Untouched) ++machine.program.openFiles;
  history = std::max(history, isOutput ? FileHistory::Written : FileHistory::Other);
}

// A write changes the word, so that a loop which writes has not stuttered. The order of writes does not.
void orderRealFiles(int number, FileUse use) {
  if (!isOrdered(number)) return;
  noteFileUse(use);
  if (inRule() || othersAreJoined()) return;
  const auto transition = [](const Operation& operation, Value read, std::uint32_t) {
    return turnsTo(read + operation.operand);
  };
  Operation order =
      updating(wordIn(Table::Files, 0), transition, use == FileUse::Writes ? running->pathHash | 1 : 0);
  order.order = use == FileUse::Reads    ? Order::Acquire
                : use == FileUse::Writes ? Order::Release
                : use == FileUse::Closes ? Order::Relaxed
                                         : Order::AcqRel;
  perform(order);
  if (use == FileUse::Looks) noteFileUse(use);
}

// An attempt that fails changes nothing, so that a loop of them stutters.
void noteNewName() {
  const int error = errno;
  orderRealFiles(-1, FileUse::Writes);
  errno = error;
}

void useRealFile(int number, const char* call, FileUse use) {
  if (isModelled(number) && Call(call).lookUp(number, LoopPoint::No).kind == Descriptor::Kind::Object) {
    refuse(
        fmt::format("{} is modelled only on real files, and descriptor {} is a pipe, a socket or the like: "
                    "use read and write",
                    call, number));
  }
  if (number >= 0) orderRealFiles(number, use);
}

bool removeSocketName(const char* path) { return imports().binds && !usesRealKernel() && unlinkName(path); }

Result openRealFile(const Call& call, int flags, const std::function<int()>& open, int lowest) {
  return openInOrder(call, flags, lowest, FileUse::Other, [&] { return openOutside(open); });
}

Result openNamedFile(const Call& call, int flags, const std::function<bool()>& mayExist,
                     const std::function<int()>& open) {
  return openInOrder(call, flags, 0, onlyReads(flags) ? FileUse::Looks : FileUse::Other,
                     [&] { return mayExist() ? openOutside(open) : -ENOENT; });
}

void closeRealFile(int number) {
  replaceRealFile(number, -1);
  replaceDescriptor(number, {.kind = Descriptor::Kind::Changing}, {});
}

void replaceRealFile(int number, int source) {
  orderRealFiles(number, source < 0 ? FileUse::Closes : FileUse::Other);
  vacateReally(number);
  if (source >= 0) occupyReally(number, source);
}

bool isRedirected(int number) { return isStandardStream(number) && redirected[number]; }

void noteRedirection(int number) {
  const OutsideTest outside;
  if (!isStandardStream(number)) return;
  if (checkpointEra == 0) earlyFiles.remove(number);
  if (!isTestsFile(number)) return;
  checkpointEra == 0 ? earlyFiles.add(number) : undoOnRestore(undoRedirection, redirected.to_ulong());
  redirected[number] = true;
}

Result redirect(int number, int source) {
  noteFileUse(FileUse::Writes);
  const OutsideTest outside;
  if (checkpointEra != 0) {
    const auto kept = static_cast<std::uintptr_t>(fcntl(number, F_DUPFD_CLOEXEC, kDescriptors));
    undoOnRestore(undoClose, kept << 32 | static_cast<unsigned>(number));
  }
  const Result result = resultOf(dup2(source, number));
  noteRedirection(number);
  return result;
}

bool isForeignOpen(int number) {
  const OutsideTest outside;
  return isStandardStream(number) || fcntl(number, F_GETFD) >= 0;
}

void checkForeign(int number, Blob call) {
  struct stat status {};
  if (isStandardStream(number) || !machine.options.explored) return;
  {
    const OutsideTest outside;
    if (fstat(number, &status) != 0) return;
  }
  if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || (status.st_mode & S_IFMT) == 0) {
    refuse(
        fmt::format("{} on a pipe, a socket or the like that the test has not made is not modelled: "
                    "make it inside the test",
                    call.bytes()));
  }
}

Result closeForeign(int number) {
  if (number < 0 || !isForeignOpen(number)) return -EBADF;
  if (checkpointEra != 0 && !inRule()) {
    noteCaveat(
        "the descriptor that is closed at {line} stays open, as the test did not get it from open or dup");
    return 0;
  }
  const OutsideTest outside;
  return resultOf(close(number));
}

}  // namespace heddle::kernel

namespace heddle {

std::uint32_t markOpenFiles() {
  kernel::forEachRedirected(std::fflush);
  return kernel::earlyFiles.mark();
}

void rewindOpenFiles() {
  kernel::forEachRedirected([](FILE* stream) {
    __fpurge(stream);
    std::clearerr(stream);
    stream->_offset = -1;  // Has glibc ask the kernel for the position.
  });
  kernel::earlyFiles.rewind();
}

}  // namespace heddle
