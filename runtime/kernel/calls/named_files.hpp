// Finds a test that reads a file which it writes by name. Workers share such a file, and nothing resets it.
#pragma once

namespace heddle::kernel {

/// For a real descriptor that has just been opened by name.
void noteNamedFile(int descriptor);
/// For a call that looks at a file without opening it.
void noteInspection(const char* path);

}  // namespace heddle::kernel
