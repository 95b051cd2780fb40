// Files that the test changes by name. One that it also reads, removes or renames is put back for each
// execution. Workers share the file system, so such a test has only one.
#pragma once

#include <optional>
#include <string>

namespace heddle::kernel {

struct NamedUse {
  bool reads = false;
  bool writes = false;
  bool empties = false;
  bool lists = false;  ///< A folder.
};

/// Ends a worker that is to leave files alone. Call before a change that is noted only afterwards.
void requireLeaveToChangeFiles();
/// Call before the real call. `folder` is as for `openat`.
void noteNamedFile(int folder, const char* path, NamedUse use);
/// The same for one that removes, renames or makes a file or a folder.
void noteChangeOfName(int folder, const char* path);
/// Call after making one with a name that no other process has.
void noteTemporaryFile(const char* path);
/// For a call that tells its size.
void noteLookAtOpenFile(int descriptor);

// Libraries look for optional settings in every execution. Once that has failed, it needs no real call.
//
// Lemma (absent-files): if no execution has changed a file by name, and this one has used none, an absolute
// path outside /proc and /dev means what it did at the first checkpoint. So an attempt to read it fails as
// it did before. What other processes do to files is outside the model.

/// Call when an attempt to open it for reading has failed with `ENOENT`.
void noteAbsence(const char* path, int flags);
/// Call in place of the real call, with no switch point in between.
bool isKnownAbsent(const char* path, int flags);

bool isReadBack(const std::string& path);
/// Empty if it has none.
std::string pathOfDescriptor(int descriptor);
/// Of a regular file. Missing if it can't be read, or is very large.
std::optional<std::string> contentsOf(const std::string& path);
void replaceContents(int descriptor, const std::string& contents);

}  // namespace heddle::kernel
