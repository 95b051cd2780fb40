#include "explorer/symbols/modules.hpp"

#include <cxxabi.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>

namespace heddle::symbols {
namespace {

std::optional<std::size_t> parseNumber(std::string_view text) {
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

const char* pathOf(const dl_phdr_info& info) {
  return *info.dlpi_name != '\0' ? info.dlpi_name : "/proc/self/exe";
}

/// The full symbol table, or in a stripped file the dynamic one.
Elf_Scn* symbolTable(Elf* elf) {
  Elf_Scn* dynamic = nullptr;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    const Elf64_Shdr* header = elf64_getshdr(section);
    if (header->sh_type == SHT_SYMTAB) return section;
    if (header->sh_type == SHT_DYNSYM) dynamic = section;
  }
  return dynamic;
}

}  // namespace

std::uintptr_t currentThreadPointer() { return reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer()); }

std::string ElfSymbol::readableName() const { return demangled(name); }

std::string demangled(std::string_view name) {
  std::string plain(name.substr(0, name.find('@')));
  if (!plain.starts_with("_Z")) return plain;
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(plain.c_str(), nullptr, nullptr, nullptr), std::free);
  return readable ? readable.get() : plain;
}

Module::Module(const dl_phdr_info& info) : path_(pathOf(info)), bias_(info.dlpi_addr) {
  for (int i = 0; i < info.dlpi_phnum; ++i) {
    const auto& segment = info.dlpi_phdr[i];
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_R) == 0) continue;
    readable_.push_back({bias_ + segment.p_vaddr, bias_ + segment.p_vaddr + segment.p_memsz});
  }
  if (info.dlpi_tls_data != nullptr) {
    threadLocalOffset_ = reinterpret_cast<std::uintptr_t>(info.dlpi_tls_data) - currentThreadPointer();
  }
}

Module::~Module() {
  dwarf_end(dwarf_);
  elf_end(elf_.value_or(nullptr));
}

bool Module::is(const dl_phdr_info& info) const { return bias_ == info.dlpi_addr && path_ == pathOf(info); }

bool Module::contains(std::uintptr_t address, std::size_t size) const {
  return isLoaded_ &&
         std::ranges::any_of(readable_, [&](const Range& range) { return range.contains(address, size); });
}

bool Module::isRuntime() const { return contains(reinterpret_cast<std::uintptr_t>(&currentThreadPointer)); }

Elf* Module::elf() {
  if (elf_) return *elf_;
  elf_ = nullptr;
  const int file = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return nullptr;
  elf_version(EV_CURRENT);
  elf_ = elf_begin(file, ELF_C_READ_MMAP, nullptr);
  // A descriptor left open would change the numbers that the test gets.
  elf_cntl(*elf_, ELF_C_FDREAD);
  close(file);
  return *elf_;
}

const std::vector<Die>& Module::units() {
  if (units_) return *units_;
  auto& units = units_.emplace();
  if (isRuntime() || elf() == nullptr) return units;
  dwarf_ = dwarf_begin_elf(elf(), DWARF_C_READ, nullptr);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf_get_units(dwarf_, unit, &unit, nullptr, nullptr, &root, nullptr) == 0)
    units.emplace_back(root);
  return units;
}

const std::vector<ElfSymbol>& Module::symbols() {
  if (symbols_) return *symbols_;
  auto& symbols = symbols_.emplace();
  Elf_Scn* table = symbolTable(elf());
  if (table == nullptr) return symbols;
  Elf_Data* data = elf_getdata(table, nullptr);
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const int kind = GELF_ST_TYPE(symbol.st_info);
    if ((kind != STT_OBJECT && kind != STT_FUNC) || symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0)
      continue;
    if (const char* name = elf_strptr(elf(), elf64_getshdr(table)->sh_link, symbol.st_name)) {
      symbols.push_back({{bias_ + symbol.st_value, bias_ + symbol.st_value + symbol.st_size}, name});
    }
  }
  std::ranges::sort(symbols, [](const ElfSymbol& a, const ElfSymbol& b) {
    return a.range.begin != b.range.begin ? a.range.begin < b.range.begin : a.name < b.name;
  });
  return symbols;
}

const ElfSymbol* Module::symbolAt(std::uintptr_t address) { return findContaining(symbols(), address); }

void Modules::refresh() {
  for (Module& module : modules_) module.setLoaded(false);
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* context) {
        auto& modules = *static_cast<std::deque<Module>*>(context);
        const auto known =
            std::ranges::find_if(modules, [&](const Module& module) { return module.is(*info); });
        (known != modules.end() ? *known : modules.emplace_back(*info)).setLoaded(true);
        return 0;
      },
      &modules_);
}

Module* Modules::at(std::uintptr_t address, std::size_t size) {
  for (Module& module : modules_) {
    if (module.contains(address, size)) return &module;
  }
  return nullptr;
}

const ElfSymbol* Modules::symbolAt(std::uintptr_t address) {
  Module* module = at(address);
  return module != nullptr ? module->symbolAt(address) : nullptr;
}

const ElfSymbol* Modules::findNamesake(std::string_view name,
                                       const std::function<bool(const ElfSymbol&)>& isWanted) {
  for (Module& module : modules_) {
    for (const ElfSymbol& symbol : module.symbols()) {
      if (symbol.name == name && isWanted(symbol)) return &symbol;
    }
  }
  return nullptr;
}

std::optional<std::string> Modules::stableName(std::uintptr_t address) {
  const ElfSymbol* symbol = symbolAt(address);
  if (symbol == nullptr) return std::nullopt;
  std::size_t ordinal = 0;
  findNamesake(symbol->name, [&](const ElfSymbol& namesake) { return ++ordinal, &namesake == symbol; });
  return std::string(symbol->name) + (ordinal > 1 ? "#" + std::to_string(ordinal) : "") + "+" +
         std::to_string(address - symbol->range.begin);
}

std::optional<std::uintptr_t> Modules::stableAddress(std::string_view name) {
  const std::size_t plus = name.rfind('+');
  if (plus == std::string_view::npos) return std::nullopt;
  const auto offset = parseNumber(name.substr(plus + 1));
  name = name.substr(0, plus);
  const std::size_t hash = name.find('#');
  const std::size_t ordinal =
      hash == std::string_view::npos ? 1 : parseNumber(name.substr(hash + 1)).value_or(0);
  std::size_t seen = 0;
  const ElfSymbol* symbol =
      findNamesake(name.substr(0, hash), [&](const ElfSymbol&) { return ++seen == ordinal; });
  if (!offset || symbol == nullptr) return std::nullopt;
  const Range& range = symbol->range;
  if (*offset >= range.end - range.begin) return std::nullopt;
  return range.begin + *offset;
}

}  // namespace heddle::symbols
