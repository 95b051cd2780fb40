// Runs a function of the C library unchanged, and checks the accesses that its row in the table describes.
#include <dlfcn.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio_ext.h>
#include <sys/stat.h>

#include <cerrno>
#include <cwctype>
#include <utility>

#include "runtime/hooks/binding.hpp"
#include "runtime/hooks/formats.hpp"
#include "runtime/hooks/hidden_state.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/hooks/stdio.hpp"
#include "runtime/kernel/calls/named_files.hpp"
#include "runtime/kernel/imports.hpp"
#include "runtime/kernel/interruptions.hpp"
#include "runtime/kernel/real_files.hpp"
#include "runtime/machine/checkpoints.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/memory/heap.hpp"

namespace heddle {
namespace {

class WatchedCall {
 public:
  WatchedCall(const BoundCall& call, CallFrame& frame)
      : call_(call), signature_(call.signature), frame_(frame), pc_(frame.returnAddress) {}

  std::uintptr_t run() {
    if (removesSocketName()) return frame_.result = 0;
    noteEffects();
    if (const auto next = useLoader()) return *next;
    if (kernel::imports().cancels && (signature_.cancels || writesThrough() || readsThrough()))
      kernel::testCancel();
    const LibraryLock lock = lockObject();
    useDescriptors();
    useNamedFiles();
    forEachPointer(&WatchedCall::noteBefore);
    if (signature_.skipped && machine.options.explored && !machine.solo) return frame_.result = 0;
    if (signature_.flushes) noteFlush(argument<FILE>(0), pc_);
    const CallState state = running->call;
    const StreamFlags flags(usedStream(), pc_);
    {
      const LentHeap heap(signature_.allocates || lock.isTests() ? frame_.address() : 0);
      std::optional<OutsideTest> outside;
      if (signature_.loadsModules) outside.emplace();
      frame_.invoke(call_.function, stackWords_);
    }
    running->call = state;
    const int error = errno;
    flags.noteChange();
    forEachPointer(&WatchedCall::noteAfter);
    noteNewFiles();
    errno = error;
    return 0;
  }

 private:
  void forEachPointer(void (WatchedCall::*note)(std::size_t, const ArgumentUse&, char*)) {
    for (std::size_t index = 0; index < signature_.arguments.size(); ++index) {
      if (auto* pointer = argument<char>(index)) (this->*note)(index, signature_.arguments[index], pointer);
    }
  }

  template <typename T>
  [[nodiscard]] T* argument(std::size_t index) const {
    return pointerTo<T>(frame_.integers[index]);
  }

  // A count may be an `int`, whose register's upper half is undefined. No watched buffer is that large.
  [[nodiscard]] std::size_t valueOf(Quantity size) const {
    if (size.isIpAddress)
      return static_cast<int>(frame_.integers[0]) == AF_INET6 ? sizeof(in6_addr) : sizeof(in_addr);
    if (!size.isArgument) return size.number;
    return std::min<std::uint32_t>(frame_.integers[size.number], INT32_MAX);
  }
  [[nodiscard]] std::size_t bytesOf(const ArgumentUse& use) const {
    return valueOf(use.count) * valueOf(use.unit);
  }
  [[nodiscard]] std::size_t limitOf(const ArgumentUse& use) const {
    return use.sized ? valueOf(use.count) : kUnboundedText;
  }
  static std::size_t letterOf(const ArgumentUse& use) { return use.wide ? sizeof(wchar_t) : 1; }
  [[nodiscard]] std::size_t countReturned() const { return std::max(static_cast<int>(frame_.result), 0); }
  [[nodiscard]] std::size_t textBytes(const ArgumentUse& use, const void* text) const {
    return sizeOfText(text, use.wide, limitOf(use));
  }

  void read(const void* address, std::size_t size) const { noteRange(address, size, false, pc_); }
  void write(void* address, std::size_t size) const {
    noteRange(address, size, true, pc_);
    prepare(address, size);
  }
  /// The kernel fails at a protected page instead of faulting.
  static void prepare(const void* address, std::size_t size) {
    unprotect({addressOf(address), addressOf(address) + size});
  }

  void noteEffects() const {
    if (signature_.early) refuseLateCall(call_.name.c_str());
    if (signature_.pushesBack && static_cast<int>(frame_.integers[0]) != EOF && argument<FILE>(1) == stdin &&
        machine.options.explored && !kernel::isRedirected(STDIN_FILENO))
      refuse(call_.name + " on the standard input is not modelled: use a stream from fmemopen or tmpfile");
    if (signature_.loadsTimeZone) noteLoadOfTimeZone(pc_);
    if (running->quiet != 0) return;
    if (signature_.varies)
      noteCaveat("{line} calls " + call_.name + ", whose result comes from outside the model");
    if (usesHiddenState() && liveThreads() > 1)
      noteCaveat("{line} calls " + call_.name + ", whose hidden state is not checked for races");
  }

  [[nodiscard]] bool usesHiddenState() const {
    const auto shift = std::ranges::find(signature_.arguments, Use::Shift, &ArgumentUse::use);
    return signature_.hasHiddenState || (shift != signature_.arguments.end() &&
                                         argument<void>(shift - signature_.arguments.begin()) == nullptr);
  }

  /// Each path follows the descriptor of its folder, if the call takes one.
  void useNamedFiles() const {
    if (signature_.changes || reopensForWriting()) kernel::requireLeaveToChangeFiles();
    if (!signature_.changes && !signature_.inspects) return;
    kernel::noteFileUse(kernel::FileUse::Other);
    if (signature_.changes || kernel::imports().changesFiles)
      kernel::orderRealFiles(-1, signature_.changes ? kernel::FileUse::Other : kernel::FileUse::Reads);
    int folder = AT_FDCWD;
    for (std::size_t index = 0; index < signature_.arguments.size(); ++index) {
      const Use use = signature_.arguments[index].use;
      if (use == Use::Fd) folder = static_cast<int>(frame_.integers[index]);
      if (use != Use::Text) continue;
      signature_.changes ? kernel::noteChangeOfName(folder, argument<char>(index))
                         : kernel::noteNamedFile(folder, argument<char>(index), {.reads = true});
    }
    if (signature_.changes && running->quiet == 0 && checkpointEra != 0 && movesFolder())
      noteBound("{line} renames a folder, whose files are not put back for the next execution");
  }

  [[nodiscard]] bool reopens() const { return signature_.early && call_.name.starts_with("freopen"); }
  [[nodiscard]] bool reopensForWriting() const { return reopens() && *argument<char>(1) != 'r'; }

  [[nodiscard]] bool movesFolder() const {
    if (!call_.name.starts_with("rename")) return false;
    const bool isRelative = signature_.arguments[0].use == Use::Fd;
    const OutsideTest outside;
    struct stat status {};
    return fstatat(isRelative ? static_cast<int>(frame_.integers[0]) : AT_FDCWD,
                   argument<char>(isRelative ? 1 : 0), &status, 0) == 0 &&
           S_ISDIR(status.st_mode);
  }

  void noteNewFiles() const {
    if (signature_.changes && static_cast<int>(frame_.result) == 0) kernel::noteNewName();
    if (frame_.result == 0) return;
    if (signature_.changes && call_.name == "mkdtemp") kernel::noteTemporaryFile(argument<char>(0));
    if (!reopens()) return;
    FILE* stream = pointerTo<FILE>(frame_.result);
    kernel::noteNamedFile(AT_FDCWD, argument<char>(0), {__freadable(stream) != 0, __fwritable(stream) != 0});
    kernel::noteRedirection(stream->_fileno);
  }

  /// The loader tells its caller by the return address, so these calls go on to it directly.
  [[nodiscard]] std::optional<std::uintptr_t> useLoader() const {
    const Use last = signature_.arguments.empty() ? Use::Value : signature_.arguments.back().use;
    if (last != Use::Symbol && last != Use::Library) return std::nullopt;
    const char* name = argument<char>(signature_.arguments.size() - 1);
    if (name == nullptr) return call_.function;
    noteText(name, pc_);
    if (last == Use::Symbol) return (frame_.result = bindingOf(name)) != 0 ? 0 : call_.function;
    if (machine.options.explored && !machine.solo && dlopen(name, RTLD_LAZY | RTLD_NOLOAD) == nullptr)
      refuse(
          "a library is opened after the first thread has started, so it can't be reset: open it before, or "
          "link it");
    return call_.function;
  }

  [[nodiscard]] bool removesSocketName() const {
    return (call_.name == "unlink" || call_.name == "remove") && kernel::removeSocketName(argument<char>(0));
  }

  /// Whether the call's name has any of them.
  [[nodiscard]] bool isNamed(std::initializer_list<const char*> parts) const {
    return std::ranges::any_of(parts,
                               [&](const char* part) { return call_.name.find(part) != std::string::npos; });
  }

  /// Whether it is output that reaches `write`, which is a cancellation point.
  [[nodiscard]] bool writesThrough() const {
    if (signature_.usesStdout || signature_.usesStderr) return true;
    const auto stream = std::ranges::find(signature_.arguments, Use::Stream, &ArgumentUse::use);
    return stream != signature_.arguments.end() && isNamed({"put", "print", "write", "flush"}) &&
           reachesFile(argument<FILE>(stream - signature_.arguments.begin()), isNamed({"flush"}));
  }

  /// The same for input and `read`.
  [[nodiscard]] bool readsThrough() const {
    const auto input = std::ranges::find(signature_.arguments, Use::Input, &ArgumentUse::use);
    if (input == signature_.arguments.end() || isNamed({"seek", "rewind", "unget", "setpos"})) return false;
    const FILE* stream = argument<FILE>(input - signature_.arguments.begin());
    return stream->_fileno >= 0 && (stream->_flags & _IO_EOF_SEEN) == 0 &&
           stream->_IO_read_ptr >= stream->_IO_read_end;
  }

  void useDescriptors() const {
    if (signature_.usesStdout || signature_.usesStderr)
      orderStream(signature_.usesStdout ? stdout : stderr, false, false);
    if (signature_.usesStdin) orderStream(stdin, true, false);
    for (std::size_t index = 0; index < signature_.arguments.size(); ++index) {
      const Use use = signature_.arguments[index].use;
      if (use == Use::Fd) {
        kernel::useRealFile(static_cast<int>(frame_.integers[index]), call_.name.c_str(),
                            kernel::FileUse::Other);
      } else if (use == Use::Directory) {
        orderDirectory(argument<DIR>(index));
      } else if (use == Use::Input || use == Use::Stream) {
        orderStream(argument<FILE>(index), use == Use::Input, isNamed({"flush"}));
      }
    }
  }

  [[nodiscard]] FILE* usedStream() const {
    if (signature_.usesStdin) return stdin;
    const auto found = std::ranges::find_if(signature_.arguments, [](const ArgumentUse& each) {
      return each.use == Use::Input || each.use == Use::Stream;
    });
    return found == signature_.arguments.end() ? nullptr
                                               : argument<FILE>(found - signature_.arguments.begin());
  }

  [[nodiscard]] LibraryLock lockObject() const {
    const StreamUse usual = signature_.unlocked ? StreamUse::Unlocked : StreamUse::Locked;
    if (signature_.usesStdout || signature_.usesStderr)
      return useStream(signature_.usesStdout ? stdout : stderr, usual, pc_);
    if (signature_.usesStdin && kernel::isRedirected(STDIN_FILENO)) noteInput();
    if (signature_.usesStdin) return useStream(stdin, usual, pc_);
    for (std::size_t index = 0; index < signature_.arguments.size(); ++index) {
      switch (signature_.arguments[index].use) {
        case Use::Input: noteInput(); [[fallthrough]];
        case Use::Stream: return useStream(argument<FILE>(index), usual, pc_);
        case Use::Directory: return useDirectory(argument<DIR>(index), pc_);
        case Use::Lock: return {argument<void>(index), true, pc_};
        default: break;
      }
    }
    return {};
  }

  void noteBefore(std::size_t index, const ArgumentUse& use, char* pointer) {
    switch (use.use) {
      case Use::In: return read(pointer, bytesOf(use));
      case Use::Out: return write(pointer, bytesOf(use));
      case Use::Shift: return write(pointer, sizeof(std::mbstate_t));
      case Use::Filled: return prepare(pointer, bytesOf(use));
      case Use::OutText:
      case Use::Line: return prepare(pointer, use.sized ? bytesOf(use) : 0);
      case Use::Text: return read(pointer, textBytes(use, pointer));
      case Use::Same: return noteCommonStart(use, pointer, argument<char>(index + 1));
      case Use::Number:
        endOfNumber_ = pointerTo<char*>(std::exchange(frame_.integers[index + 1], addressOf(&position_)));
        return write(endOfNumber_, endOfNumber_ != nullptr ? sizeof(char*) : 0);
      case Use::Decimal: return noteDecimal(pointer);
      case Use::Cursor:
        read(*argument<char*>(index), textBytes(use, *argument<char*>(index)));
        return write(pointer, sizeof(char*));
      case Use::Grown: return read(pointer, sizeof(char*)), void(position_ = *argument<char*>(index));
      case Use::Moved: return write(pointer, sizeof(char*)), void(position_ = *argument<char*>(index));
      case Use::OutMoved:
        return write(pointer, sizeof(char*)), void(outputPosition_ = *argument<char*>(index));
      case Use::Format:
      case Use::VFormat: startList(index, use, pointer); return notePrinted({pointer, use.wide}, list_, pc_);
      case Use::Scan:
      case Use::VScan: return startList(index, use, pointer);
      default: return;
    }
  }

  void noteAfter(std::size_t index, const ArgumentUse& use, char* pointer) {
    const std::uintptr_t result = frame_.result;
    switch (use.use) {
      case Use::Taken:
        return read(pointer, std::min(std::max<std::size_t>(countReturned(), 1), bytesOf(use)));
      case Use::Filled:
        return noteWritten(pointer, std::min(countReturned() * valueOf(use.unit), bytesOf(use)), pc_);
      case Use::Line:
        if (result == 0) return;
        [[fallthrough]];
      case Use::OutText: return noteWritten(pointer, textBytes(use, pointer), pc_);
      case Use::Grown:
        if (*argument<char*>(index) != position_) noteWritten(pointer, sizeof(char*), pc_);
        if (countReturned() != 0) noteWritten(*argument<char*>(index), countReturned() + 1, pc_);
        return;
      case Use::Find:
        if (result != 0) return read(pointer, result - addressOf(pointer) + letterOf(use));
        return read(pointer, use.sized ? limitOf(use) * letterOf(use) : textBytes(use, pointer));
      case Use::Span: return read(pointer, (result + 1) * letterOf(use));
      case Use::Number:
        if (position_ == nullptr) return;  // The base is invalid.
        if (endOfNumber_ != nullptr) *endOfNumber_ = position_;
        return read(pointer, position_ - pointer + letterOf(use));
      case Use::Moved: return read(position_, *argument<char*>(index) - position_);
      case Use::OutMoved: return noteWritten(outputPosition_, *argument<char*>(index) - outputPosition_, pc_);
      case Use::Scan:
      case Use::VScan: return noteScanned({pointer, use.wide}, list_, static_cast<int>(result), pc_);
      default: return;
    }
  }

  void noteDecimal(const char* text) const {
    const int error = errno;
    char* end = nullptr;
    std::strtod(text, &end);
    errno = error;
    read(text, end - text + 1);
  }

  void noteCommonStart(const ArgumentUse& use, const char* one, const char* other) const {
    const auto letter = [&](const char* text, std::size_t at) {
      return use.wide ? std::towlower(reinterpret_cast<const wchar_t*>(text)[at])
                      : std::towlower(static_cast<unsigned char>(text[at]));
    };
    const std::size_t limit = limitOf(use);
    std::size_t same = 0;
    while (same < limit && letter(one, same) != 0 && letter(one, same) == letter(other, same)) ++same;
    for (const char* text : {one, other}) read(text, std::min(same + 1, limit) * letterOf(use));
  }

  void startList(std::size_t index, const ArgumentUse& use, const char* format) {
    if (use.use == Use::VFormat || use.use == Use::VScan) {
      va_copy(list_, *argument<va_list>(index + 1));
      return;
    }
    frame_.startList(list_, index + 1);
    // A conversion takes at most a width, a precision, and an aligned long double.
    const std::size_t bytes = sizeOfText(format, use.wide);
    stackWords_ = 5 * std::count(format, format + bytes, '%');
    if (running->stack.contains(frame_.stackArguments()))
      stackWords_ = std::min(stackWords_, (running->stack.end - frame_.stackArguments()) / 8);
  }

  const BoundCall& call_;
  const Signature& signature_;
  CallFrame& frame_;
  std::uintptr_t pc_;
  std::size_t stackWords_ = 4;
  char* position_ = nullptr;
  char* outputPosition_ = nullptr;
  char** endOfNumber_ = nullptr;
  va_list list_{};
};

}  // namespace

std::uintptr_t watchCall(const BoundCall& call, CallFrame& frame) { return WatchedCall(call, frame).run(); }

}  // namespace heddle
