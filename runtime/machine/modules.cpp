#include "runtime/machine/modules.hpp"

#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <string_view>

#include "runtime/machine/faults.hpp"
#include "runtime/machine/native.hpp"

namespace heddle {

Modules modules;

namespace {

std::size_t allThreadLocalBytes = 0;

// Libraries whose state belongs to the process, or to Heddle.
constexpr std::array<std::string_view, 14> kUntracked = {
    "linux-vdso.", "libm.so", "libatomic.", "libpthread.", "libdl.so", "librt.so",  "libdw.",
    "libelf.",     "libz.so", "liblzma.",   "libbz2.",     "libzstd.", "libZydis.", "libZycore."};

void findFinalisers(const dl_phdr_info& module, const ElfW(Phdr) & dynamic) {
  std::uintptr_t array = 0;
  std::size_t bytes = 0;
  for (const auto* entry = pointerTo<ElfW(Dyn)>(module.dlpi_addr + dynamic.p_vaddr); entry->d_tag != DT_NULL;
       ++entry) {
    if (entry->d_tag == DT_FINI_ARRAY) array = module.dlpi_addr + entry->d_un.d_ptr;
    if (entry->d_tag == DT_FINI_ARRAYSZ) bytes = entry->d_un.d_val;
  }
  modules.finalisers = {pointerTo<void (*const)()>(array), bytes / sizeof(void*)};
}

int addModule(dl_phdr_info* module, std::size_t /*size*/, void* firstScan) {
  const std::string_view path = module->dlpi_name;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  Range whole{~std::uintptr_t{0}, 0};
  Range readOnly;
  std::vector<Range> data;
  ThreadLocalBlock threadLocals;
  for (const ElfW(Phdr) & header : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    const Range range{module->dlpi_addr + header.p_vaddr,
                      module->dlpi_addr + header.p_vaddr + header.p_memsz};
    if (header.p_type == PT_LOAD)
      whole = {std::min(whole.begin, range.begin), std::max(whole.end, range.end)};
    if (header.p_type == PT_LOAD && (header.p_flags & PF_W) != 0) data.push_back(range);
    if (header.p_type == PT_GNU_RELRO) readOnly = range;
    if (header.p_type == PT_DYNAMIC && name.empty()) findFinalisers(*module, header);
    if (header.p_type == PT_TLS) {
      threadLocals = {static_cast<std::intptr_t>(addressOf(module->dlpi_tls_data) - pthread_self()),
                      header.p_memsz, pointerTo(range.begin), header.p_filesz};
      allThreadLocalBytes += header.p_memsz + header.p_align;
    }
  }
  if (whole.contains(addressOf(&modules))) modules.heddle = whole;
  if (name.starts_with("libc.so")) modules.libc = whole, modules.libcData = data.back();
  if (name.starts_with("ld-linux")) modules.loader = whole;
  if (name.starts_with("libgcc_s.")) modules.unwinder = whole;
  if (name.starts_with("libstdc++.")) modules.cppLibrary = whole;
  if (modules.isSystem(whole.begin) ||
      std::ranges::any_of(kUntracked, [&](std::string_view prefix) { return name.starts_with(prefix); })) {
    return 0;
  }
  for (Range range : data) {
    if (readOnly.contains(range.begin)) range.begin = readOnly.end;
    if (range.begin < range.end) modules.data.push_back(range);
  }
  if (threadLocals.size == 0) return 0;
  if (*static_cast<bool*>(firstScan)) {
    modules.threadLocals.push_back(threadLocals);
  } else if (std::ranges::none_of(modules.threadLocals, [&](const ThreadLocalBlock& known) {
               return known.image == threadLocals.image;
             })) {
    giveUp(
        "a library opened with dlopen has thread-local variables, which are not modelled: link it instead");
  }
  return 0;
}

}  // namespace

void scanModules() {
  bool firstScan = modules.data.empty();
  modules.data.clear();
  allThreadLocalBytes = 0;
  modules.errnoOffset = static_cast<std::intptr_t>(addressOf(&errno) - pthread_self());
  dl_iterate_phdr(addModule, &firstScan);
  modules.data.insert(modules.data.end(), inheritance.data.begin(), inheritance.data.end());
}

std::size_t threadLocalBytes() { return allThreadLocalBytes; }

}  // namespace heddle
