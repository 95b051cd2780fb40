#include "runtime/toolchain/audit/tested_module.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace heddle::audit {

std::string NamedFunction::readableName() const {
  if (!std::string_view(symbol).starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                                    std::free);
  return text ? text.get() : symbol;
}

TestedModule::TestedModule(const code::Module& module) : image_(module), file_(module) {
  Dwarf* dwarf = imports("__tsan_") ? file_.debugInfo() : nullptr;
  stripped_ = dwarf == nullptr;
  Dwarf_Die unit;
  for (Dwarf_CU* at = nullptr; dwarf_get_units(dwarf, at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (!code::isInstrumented(unit)) continue;
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &begin, &end)) > 0;) {
      // The linker moves the code that it discards to address 0 or 1.
      if (begin > 1 && begin < end && image_.contains(image_.bias + begin)) {
        instrumented_.push_back({image_.bias + begin, image_.bias + end});
      }
    }
  }
  std::sort(instrumented_.begin(), instrumented_.end(),
            [](const Span& a, const Span& b) { return a.begin < b.begin; });
}

std::vector<NamedFunction> TestedModule::functions() const {
  code::SymbolTable table = file_.symbols(SHT_SYMTAB);
  if (table.symbols.empty()) table = file_.symbols(SHT_DYNSYM);
  std::vector<NamedFunction> functions;
  for (const Elf64_Sym& symbol : table.symbols) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    const Address begin = image_.bias + symbol.st_value;
    functions.push_back(
        {{begin, begin + symbol.st_size}, table.nameOf(symbol), ELF64_ST_BIND(symbol.st_info) == STB_WEAK});
  }
  return functions;
}

bool TestedModule::isInstrumented(Address address) const {
  const auto above = std::upper_bound(instrumented_.begin(), instrumented_.end(), address,
                                      [](Address wanted, const Span& span) { return wanted < span.begin; });
  return above != instrumented_.begin() && address < std::prev(above)->end;
}

std::deque<TestedModule> testedModules() {
  std::deque<TestedModule> modules;
  for (const code::Module& module : code::loadedModules()) {
    if (module.role() == code::Role::Test) modules.emplace_back(module);
  }
  return modules;
}

}  // namespace heddle::audit
