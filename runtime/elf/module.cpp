#include "runtime/elf/module.hpp"

#include <algorithm>

namespace heddle::code {
namespace {

bool covers(const Elf64_Phdr& segment, Address offset) { return offset - segment.p_vaddr < segment.p_memsz; }

}  // namespace

bool Module::contains(Address address) const {
  return std::any_of(segments.begin(), segments.end(), [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && covers(segment, address - bias);
  });
}

bool Module::isConstant(Address address) const {
  return std::any_of(segments.begin(), segments.end(), [&](const Elf64_Phdr& segment) {
    const bool readOnly = segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0;
    return (readOnly || segment.p_type == PT_GNU_RELRO) && covers(segment, address - bias);
  });
}

std::vector<Module> loadedModules() {
  std::vector<Module> modules;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* list) {
        static_cast<std::vector<Module>*>(list)->push_back(
            {info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}});
        return 0;
      },
      &modules);
  return modules;
}

std::optional<Module> moduleAt(Address address) {
  for (const Module& module : loadedModules()) {
    if (module.contains(address)) return module;
  }
  return std::nullopt;
}

}  // namespace heddle::code
