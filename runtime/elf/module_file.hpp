// The parts of a module's file that the loader leaves out: its symbols and debugging information.
#pragma once

#include <elfutils/libdw.h>

#include <span>
#include <string_view>

#include "runtime/elf/module.hpp"

namespace heddle::code {

struct SymbolTable {
  std::span<const Elf64_Sym> symbols;
  const char* names = nullptr;

  [[nodiscard]] const char* nameOf(const Elf64_Sym& symbol) const { return names + symbol.st_name; }
};

/// Holds no file descriptor. A file that can't be read has no symbols and no debugging information.
class ModuleFile {
 public:
  explicit ModuleFile(const Module& module);
  ModuleFile(const ModuleFile&) = delete;
  ModuleFile& operator=(const ModuleFile&) = delete;
  ~ModuleFile();

  /// `type` is SHT_SYMTAB or SHT_DYNSYM.
  [[nodiscard]] SymbolTable symbols(Elf64_Word type) const;
  /// Null if there is none.
  Dwarf* debugInfo();

 private:
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
};

/// Whether the compiler's record of its options shows that Heddle's were in force for this unit.
bool isInstrumented(Dwarf_Die& unit);

}  // namespace heddle::code
