// What a watched call does with memory: a word for each integer or pointer argument, and then `+` flags.
//
// A word is `-` for a plain value, or `USE`, `USE:SIZE` or `USE:SIZE*SIZE`. A size is a number, or `#N` for
// the value of argument N, counted from 0, or `ip` for an address of the family that argument 0 gives. A `W`
// after the use makes its characters wide. A null pointer is never followed.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace heddle {

enum class Use : std::uint8_t {
  Value,
  In,         ///< Reads that many bytes.
  Out,        ///< Writes that many.
  Shift,      ///< Writes an `mbstate_t`, or the call's hidden one if it is null.
  Taken,      ///< Reads as many items as the call returns. The size is their limit, times that of one.
  Filled,     ///< Writes as many.
  Text,       ///< Reads a string, or at most that many characters of it.
  OutText,    ///< Writes one.
  Line,       ///< The same, unless the call returns null.
  Grown,      ///< Points to a block, which the call may replace and leaves a line in.
  Find,       ///< Reads a string, or that many characters, up to the address returned.
  Span,       ///< Reads as many characters as the call returns, and one more.
  Same,       ///< Reads this string and the next while they agree but for case.
  Number,     ///< Reads a string up to the end of a number, which it stores through the next argument.
  Decimal,    ///< The same, with no such argument.
  Cursor,     ///< Points to a string's address, which the call moves.
  Moved,      ///< Points to an address, which the call moves past the bytes that it reads.
  OutMoved,   ///< The same for bytes that it writes.
  Format,     ///< As for printf, with its arguments after it.
  VFormat,    ///< With a `va_list` after it.
  Scan,       ///< As for scanf.
  VScan,      ///< With a `va_list` after it.
  Stream,     ///< A `FILE`.
  Input,      ///< One whose position matters.
  Directory,  ///< A `DIR`.
  Lock,       ///< Another object that the library locks.
  Fd,         ///< A descriptor.
  Symbol,     ///< The name of a function whose address the call returns.
  Library,    ///< The name of a library that it loads.
};

struct Quantity {
  std::uint32_t number = 1;
  bool isArgument = false;
  bool isIpAddress = false;
};

struct ArgumentUse {
  Use use = Use::Value;
  bool wide = false;
  bool sized = false;
  Quantity count, unit;
};

struct Signature {
  std::vector<ArgumentUse> arguments;
  bool usesStdin = false;
  bool usesStdout = false;
  bool usesStderr = false;
  bool unlocked = false;   ///< Its caller has to keep other threads off the stream.
  bool allocates = false;  ///< The blocks that it allocates are the test's.
  bool varies = false;     ///< Its result is not the same in each execution.
  bool changes = false;    ///< Changes the file system.
  bool inspects = false;   ///< Looks at a file that it names.
  bool flushes = false;
  bool cancels = false;     ///< Is always a cancellation point.
  bool pushesBack = false;  ///< Its first argument, into its second.
  bool loadsTimeZone = false;
  bool hasHiddenState = false;  ///< Which all threads share, and whose races are not checked.
  bool loadsModules = false;    ///< Which belong to the C library, so no hook sees it run.
  bool early = false;           ///< Is refused once the root no longer runs alone.
  bool skipped = false;         ///< From then on does nothing, and returns 0.
};

/// Throws `std::invalid_argument` at a word that it doesn't know.
Signature parseSignature(std::string_view words);

}  // namespace heddle
