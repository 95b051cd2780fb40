#include "runtime/elf/module_file.hpp"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

namespace heddle::code {

ModuleFile::ModuleFile(const Module& module) {
  const int file = open(module.path(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  elf_version(EV_CURRENT);
  elf_ = elf_begin(file, ELF_C_READ_MMAP, nullptr);
  elf_cntl(elf_, ELF_C_FDDONE);
  close(file);
}

ModuleFile::~ModuleFile() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

SymbolTable ModuleFile::symbols(Elf64_Word type) const {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
    const Elf64_Shdr* header = elf64_getshdr(section);
    if (header == nullptr || header->sh_type != type) continue;
    const Elf_Data* symbols = elf_getdata(section, nullptr);
    const Elf_Data* names = elf_getdata(elf_getscn(elf_, header->sh_link), nullptr);
    if (symbols == nullptr || names == nullptr) break;
    return {{static_cast<const Elf64_Sym*>(symbols->d_buf), symbols->d_size / sizeof(Elf64_Sym)},
            static_cast<const char*>(names->d_buf)};
  }
  return {};
}

Dwarf* ModuleFile::debugInfo() {
  if (dwarf_ == nullptr && elf_ != nullptr) dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
  return dwarf_;
}

bool isInstrumented(Dwarf_Die& unit) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
  const std::string_view producer = text != nullptr ? text : "";
  const auto has = [&](std::string_view option, std::size_t from = 0) {
    return producer.find(option, from) != std::string_view::npos;
  };
  // Link-time optimisation generates its code without the hooks.
  const std::size_t sanitizer = producer.rfind("-fsanitize=thread");
  return sanitizer != std::string_view::npos && !producer.starts_with("GNU GIMPLE") &&
         !has("-fno-sanitize=thread", sanitizer) && !has("-fno-sanitize=all", sanitizer) &&
         (has("-fstack-reuse=none") || has("-no-stack-coloring"));
}

}  // namespace heddle::code
