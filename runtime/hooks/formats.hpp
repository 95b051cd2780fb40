// The accesses that a printf or scanf format makes through its arguments.
#pragma once

#include <cstdarg>
#include <cstdint>

namespace heddle {

/// Neither changes `arguments`. Arguments that are picked by number are not followed.
void notePrinted(const char* format, va_list arguments, std::uintptr_t pc);
/// Call after the scan, with its result.
void noteScanned(const char* format, va_list arguments, int assigned, std::uintptr_t pc);

}  // namespace heddle
