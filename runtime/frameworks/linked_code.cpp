#include "runtime/frameworks/linked_code.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "runtime/elf/module_file.hpp"
#include "runtime/machine/faults.hpp"
#include "runtime/machine/modules.hpp"

namespace heddle {
namespace {

constexpr std::array<std::string_view, 8> kFrameworkPrefixes = {
    "_ZN5Catch",    "_ZNK5Catch",  "_ZTVN5Catch",         "_ZN7testing",
    "_ZNK7testing", "_ZN7doctest", "_ZN5boost9unit_test", "_ZN5boost10test_tools"};

bool belongsToFramework(const char* name) {
  return name[0] == '_' && std::ranges::any_of(kFrameworkPrefixes, [name](std::string_view prefix) {
           return std::strncmp(name, prefix.data(), prefix.size()) == 0;
         });
}

bool isInstrumented(const code::SymbolTable& imports) {
  return std::ranges::any_of(imports.symbols, [&](const Elf64_Sym& symbol) {
    return symbol.st_shndx == SHN_UNDEF && std::strcmp(imports.nameOf(symbol), "__tsan_init") == 0;
  });
}

void addSymbols(const code::SymbolTable& table, std::uintptr_t bias, std::vector<LinkedSymbol>& found) {
  const std::size_t first = found.size();
  std::vector<std::uintptr_t> starts;
  for (const Elf64_Sym& symbol : table.symbols) {
    const bool isFunction = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
    const std::uintptr_t begin = bias + symbol.st_value;
    if (isFunction) starts.push_back(begin);
    if (ELF64_ST_TYPE(symbol.st_info) == STT_TLS || !belongsToFramework(table.nameOf(symbol))) continue;
    const Range range = symbol.st_shndx == SHN_UNDEF ? Range{} : Range{begin, begin + symbol.st_size};
    found.push_back({table.nameOf(symbol), range, isFunction});
  }
  std::ranges::sort(starts);
  for (LinkedSymbol& symbol : std::span(found).subspan(first)) {
    // In a stripped library a function without a name may come next, but only after the padding.
    const auto next = std::ranges::upper_bound(starts, symbol.range.begin);
    const bool padded = next != starts.end() && *next == alignUp(symbol.range.end, 16);
    symbol.room = (padded ? *next : symbol.range.end) - symbol.range.begin;
  }
}

void overwrite(std::uintptr_t address, const void* bytes, std::size_t size, int protection) {
  const Range pages{alignDown(address, kPageBytes), address + size};
  if (mprotect(pointerTo(pages.begin), pages.size(), protection | PROT_WRITE) != 0) {
    giveUp("the system does not let Heddle take over the test framework's checks");
  }
  moveBytes(pointerTo(address), bytes, size);
  mprotect(pointerTo(pages.begin), pages.size(), protection);
}

}  // namespace

const LinkedCode& LinkedCode::instance() {
  static const LinkedCode& code = *new LinkedCode;
  return code;
}

LinkedCode::LinkedCode() {
  for (const code::Module& module : code::loadedModules()) {
    const auto isSystem = [&](const Range& range) {
      return range.begin != 0 && module.contains(range.begin);
    };
    if (std::ranges::any_of(std::array{modules.heddle, modules.libc, modules.cppLibrary}, isSystem)) continue;
    const code::ModuleFile file(module);
    const code::SymbolTable all = file.symbols(SHT_SYMTAB);
    const code::SymbolTable dynamic = file.symbols(SHT_DYNSYM);
    if (all.symbols.empty() && (*module.name == '\0' || isInstrumented(dynamic))) complete_ = false;
    addSymbols(all.symbols.empty() ? dynamic : all, module.bias, symbols_);
  }
}

bool LinkedCode::mentions(std::string_view prefix) const {
  return std::ranges::any_of(symbols_,
                             [&](const LinkedSymbol& symbol) { return symbol.name.starts_with(prefix); });
}

std::vector<LinkedSymbol> LinkedCode::startingWith(std::string_view prefix) const {
  std::vector<LinkedSymbol> found;
  for (const LinkedSymbol& symbol : symbols_) {
    if (symbol.range.size() != 0 && symbol.name.starts_with(prefix)) found.push_back(symbol);
  }
  return found;
}

bool LinkedCode::redirectTo(std::string_view prefix, std::uintptr_t replacement) const {
  // movabs $replacement, %rax; jmp *%rax
  std::array<std::uint8_t, 12> jump = {0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xe0};
  moveBytes(&jump[2], &replacement, sizeof replacement);
  const std::vector<LinkedSymbol> functions = startingWith(prefix);
  for (const LinkedSymbol& function : functions) {
    if (function.name.ends_with(".cold") || function.name.ends_with(".localalias")) continue;
    // A clone that the optimiser has made may take other arguments.
    if (function.name.find('.') != std::string::npos || function.room < jump.size()) {
      setTrap({function.range.begin, "the test framework's function " + function.name});
    } else {
      overwrite(function.range.begin, jump.data(), jump.size(), PROT_READ | PROT_EXEC);
    }
  }
  return !functions.empty();
}

bool LinkedCode::overrideWith(std::string_view table, std::string_view prefix,
                              std::uintptr_t replacement) const {
  bool found = false;
  for (const LinkedSymbol& function : startingWith(prefix)) {
    for (const LinkedSymbol& slots : startingWith(table)) {
      for (std::uintptr_t slot = slots.range.begin; slot < slots.range.end; slot += sizeof(void*)) {
        if (wordAt(slot) != function.range.begin) continue;
        overwrite(slot, &replacement, sizeof replacement, PROT_READ | PROT_WRITE);
        found = true;
      }
    }
  }
  return found;
}

}  // namespace heddle
