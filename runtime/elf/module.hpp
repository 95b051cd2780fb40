// The executable and the libraries of this process, as the loader mapped them.
#pragma once

#include <link.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/vocabulary/bytes.hpp"

namespace heddle::code {

using Address = std::uintptr_t;

template <class T>
T readAt(Address address) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

enum class Role : std::uint8_t {
  Test,  ///< The executable, and any library that is none of these.
  CppLibrary,
  CLibrary,
  MathLibrary,
  Kernel,  ///< The vDSO.
  Loader,
  Unwinder,
  Heddle,
  Support,  ///< The other parts of the C runtime, and the libraries that Heddle needs.
};

/// A word in which the loader puts the address of another module's symbol.
struct Import {
  const char* name;
  Address slot;
  bool mayBeLazy;  ///< Then it points into its own module until the first call.
};

struct Module {
  const char* name = "";  ///< Empty for the executable.
  Address bias = 0;
  std::span<const Elf64_Phdr> segments;
  Address threadLocals = 0;  ///< Its block of them, for the thread that listed the modules; or 0.

  [[nodiscard]] Role role() const;
  [[nodiscard]] const char* path() const { return *name != '\0' ? name : "/proc/self/exe"; }

  [[nodiscard]] Range rangeOf(const Elf64_Phdr& segment) const {
    return {bias + segment.p_vaddr, bias + segment.p_vaddr + segment.p_memsz};
  }
  /// The first segment of that type, or null.
  [[nodiscard]] const Elf64_Phdr* segment(Elf64_Word type) const;
  /// From its first byte to its last.
  [[nodiscard]] Range extent() const;
  /// Whether a segment with all these `PF_` flags is loaded there.
  [[nodiscard]] bool contains(Address address, Elf64_Word flags = 0) const;
  /// Whether nothing can write there once the program runs.
  [[nodiscard]] bool isConstant(Address address) const;
  /// What the program can write.
  [[nodiscard]] std::vector<Range> data() const;

  [[nodiscard]] std::span<void (*const)()> finalisers() const;
  [[nodiscard]] std::vector<Import> imports() const;
  [[nodiscard]] bool hasImport(std::string_view prefix) const;
};

/// The executable comes first.
std::vector<Module> loadedModules();
std::optional<Module> moduleAt(Address address);

}  // namespace heddle::code
