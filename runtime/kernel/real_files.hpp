// Real files and devices. Their descriptors have the same numbers in the real kernel, for calls that pass
// through.
//
// Their contents are no location's value. So every call on one updates a single word first, which the search
// orders, and acts at once.
#pragma once

#include <fcntl.h>

#include <functional>

#include "runtime/kernel/descriptors.hpp"

namespace heddle::kernel {

enum class FileUse : std::uint8_t {
  Reads,
  Writes,
  Closes,
  Looks,  ///< For a file to read, which leaves nothing to put back unless it is found.
  Other,
};

/// For any call that may reach the file system. `orderRealFiles` includes it.
void noteFileUse(FileUse use);
/// Call right before the real call, with no switch point in between. A standard stream is left out unless it
/// `isRedirected`.
void orderRealFiles(int number, FileUse use);
/// Call after making, emptying or removing a file, for a loop that waits for that.
void noteNewName();
/// For a call that the model passes on to the real kernel. It refuses one on a modelled object.
void useRealFile(int number, const char* call, FileUse use);

/// For a call that removes a file. True if it was the name of a modelled socket, and that has been done.
bool removeSocketName(const char* path);

/// `open` runs outside the test, and returns a real descriptor, or sets `errno`.
Result openRealFile(const Call& call, int flags, const std::function<int()>& open, int lowest = 0);
/// The same by name. `mayExist` runs in the test, right before `open`, which it may spare.
Result openNamedFile(const Call& call, int flags, const std::function<bool()>& mayExist,
                     const std::function<int()>& open);
inline bool onlyReads(int flags) { return (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY; }
/// The number must be `Changing`, and is free afterwards.
void closeRealFile(int number);
/// Has the real kernel do `dup2`. A negative `source` only closes.
void replaceRealFile(int number, int source);

/// Whether it is a standard stream that the test has sent to a file, which is then like any other of its own.
bool isRedirected(int number);
/// Call once the descriptor has its new file.
void noteRedirection(int number);
/// `dup2` to a standard stream.
Result redirect(int number, int source);

bool isForeignOpen(int number);
/// Refuses a descriptor that could block the worker.
void checkForeign(int number, Blob call);
Result closeForeign(int number);

}  // namespace heddle::kernel
