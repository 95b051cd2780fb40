// Shared by the plugins of both compilers.
#pragma once

/// The standard library's own locals get no hook where their scope ends: it lets none outlive its users, and
/// unoptimised code is full of them.
inline bool isStandardLibraryFile(const char* path) {
  return __builtin_strstr(path, "/include/c++/") != nullptr ||
         __builtin_strstr(path, "/heddle/shadow/") != nullptr;
}
