// The executable and the libraries of this process, as the loader mapped them.
#pragma once

#include <link.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace heddle::code {

using Address = std::uintptr_t;

template <class T>
T readAt(Address address) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

struct Module {
  const char* name = "";  ///< Empty for the executable.
  Address bias = 0;
  std::span<const Elf64_Phdr> segments;

  [[nodiscard]] bool contains(Address address) const;
  /// Whether nothing can write there once the program runs.
  [[nodiscard]] bool isConstant(Address address) const;
  [[nodiscard]] const char* path() const { return *name != '\0' ? name : "/proc/self/exe"; }
};

/// The executable comes first.
std::vector<Module> loadedModules();
std::optional<Module> moduleAt(Address address);

}  // namespace heddle::code
