// The accesses that a printf or scanf format makes through its arguments.
#pragma once

#include <cstdarg>
#include <cstdint>

namespace heddle {

struct Format {
  const void* text;
  bool wide = false;
};

/// Neither changes `arguments`. Arguments that are picked by number are not followed, which is a caveat.
void notePrinted(Format format, va_list arguments, std::uintptr_t pc);
/// Call after the scan, with its result.
void noteScanned(Format format, va_list arguments, int assigned, std::uintptr_t pc);

}  // namespace heddle
