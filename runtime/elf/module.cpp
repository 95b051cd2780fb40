#include "runtime/elf/module.hpp"

#include <algorithm>
#include <array>

namespace heddle::code {
namespace {

using NamedRole = std::pair<std::string_view, Role>;
constexpr std::array<NamedRole, 18> kRoles{{{"libstdc++", Role::CppLibrary},
                                            {"libc", Role::CLibrary},
                                            {"libm", Role::MathLibrary},
                                            {"linux-vdso", Role::Kernel},
                                            {"libgcc_s", Role::Unwinder},
                                            {"libatomic", Role::Support},
                                            {"libpthread", Role::Support},
                                            {"libdl", Role::Support},
                                            {"librt", Role::Support},
                                            {"libboost_context", Role::Support},
                                            {"libZydis", Role::Support},
                                            {"libZycore", Role::Support},
                                            {"libdw", Role::Support},
                                            {"libelf", Role::Support},
                                            {"libz", Role::Support},
                                            {"liblzma", Role::Support},
                                            {"libbz2", Role::Support},
                                            {"libzstd", Role::Support}}};

/// The value of an entry of the dynamic section, or 0.
Address dynamicValue(const Module& module, Elf64_Sxword tag) {
  const Elf64_Phdr* dynamic = module.segment(PT_DYNAMIC);
  if (dynamic == nullptr) return 0;
  for (const auto* entry = pointerTo<Elf64_Dyn>(module.rangeOf(*dynamic).begin); entry->d_tag != DT_NULL;
       ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

/// The loader adds the bias to some of the addresses there, and only if the section is writable.
template <class T>
std::span<T> dynamicTable(const Module& module, Elf64_Sxword tag, Elf64_Sxword sizeTag) {
  const Address value = dynamicValue(module, tag);
  return {pointerTo<T>(module.contains(value) ? value : module.bias + value),
          dynamicValue(module, sizeTag) / sizeof(T)};
}

}  // namespace

Role Module::role() const {
  if (*name == '\0') return Role::Test;
  std::string_view stem = name;
  stem.remove_prefix(stem.rfind('/') + 1);
  stem = stem.substr(0, stem.find(".so"));
  if (contains(reinterpret_cast<Address>(&loadedModules))) return Role::Heddle;
  if (stem.starts_with("ld-linux")) return Role::Loader;
  const auto* found = std::ranges::find(kRoles, stem, &NamedRole::first);
  return found != kRoles.end() ? found->second : Role::Test;
}

const Elf64_Phdr* Module::segment(Elf64_Word type) const {
  const auto found = std::ranges::find(segments, type, &Elf64_Phdr::p_type);
  return found != segments.end() ? &*found : nullptr;
}

Range Module::extent() const {
  Range whole{~Address{0}, 0};
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD) continue;
    whole = {std::min(whole.begin, rangeOf(segment).begin), std::max(whole.end, rangeOf(segment).end)};
  }
  return whole;
}

bool Module::contains(Address address, Elf64_Word flags) const {
  return std::ranges::any_of(segments, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & flags) == flags &&
           rangeOf(segment).contains(address);
  });
}

bool Module::isConstant(Address address) const {
  return std::ranges::any_of(segments, [&](const Elf64_Phdr& segment) {
    const bool readOnly = segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0;
    return (readOnly || segment.p_type == PT_GNU_RELRO) && rangeOf(segment).contains(address);
  });
}

std::vector<Range> Module::data() const {
  const Elf64_Phdr* readOnly = segment(PT_GNU_RELRO);
  std::vector<Range> ranges;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    Range range = rangeOf(segment);
    if (readOnly != nullptr && rangeOf(*readOnly).contains(range.begin)) range.begin = rangeOf(*readOnly).end;
    if (range.begin < range.end) ranges.push_back(range);
  }
  return ranges;
}

std::span<void (*const)()> Module::finalisers() const {
  return dynamicTable<void (*const)()>(*this, DT_FINI_ARRAY, DT_FINI_ARRAYSZ);
}

std::vector<Import> Module::imports() const {
  const Elf64_Sym* symbols = dynamicTable<const Elf64_Sym>(*this, DT_SYMTAB, DT_SYMENT).data();
  const char* names = dynamicTable<const char>(*this, DT_STRTAB, DT_STRSZ).data();
  std::vector<Import> found;
  for (const auto& [tag, sizeTag] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}}) {
    for (const Elf64_Rela& relocation : dynamicTable<const Elf64_Rela>(*this, tag, sizeTag)) {
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_name != 0 && symbol.st_shndx == SHN_UNDEF && relocation.r_addend == 0)
        found.push_back({names + symbol.st_name, bias + relocation.r_offset, tag == DT_JMPREL});
    }
  }
  return found;
}

bool Module::hasImport(std::string_view prefix) const {
  return std::ranges::any_of(
      imports(), [&](const Import& import) { return std::string_view(import.name).starts_with(prefix); });
}

std::vector<Module> loadedModules() {
  std::vector<Module> modules;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* list) {
        static_cast<std::vector<Module>*>(list)->push_back({info->dlpi_name,
                                                            info->dlpi_addr,
                                                            {info->dlpi_phdr, info->dlpi_phnum},
                                                            addressOf(info->dlpi_tls_data)});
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
