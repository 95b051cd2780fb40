#include "runtime/machine/modules.hpp"

#include <pthread.h>

#include <algorithm>
#include <cerrno>

#include "runtime/elf/module.hpp"
#include "runtime/machine/faults.hpp"
#include "runtime/machine/native.hpp"

namespace heddle {

Modules modules;

namespace {

std::size_t allThreadLocalBytes = 0;

ThreadLocalBlock blockOf(const code::Module& module, const Elf64_Phdr& segment) {
  return {static_cast<std::intptr_t>(module.threadLocals - pthread_self()), segment.p_memsz,
          pointerTo(module.rangeOf(segment).begin), segment.p_filesz};
}

void addThreadLocals(const ThreadLocalBlock& block, bool isFirstScan) {
  if (isFirstScan) return modules.threadLocals.push_back(block);
  if (std::ranges::find(modules.threadLocals, block.image, &ThreadLocalBlock::image) ==
      modules.threadLocals.end())
    giveUp(
        "a library opened with dlopen has thread-local variables, which are not modelled: link it instead");
}

void addModule(const code::Module& module, bool isFirstScan) {
  const code::Role role = module.role();
  const Elf64_Phdr* threadLocals = module.segment(PT_TLS);
  if (threadLocals != nullptr) allThreadLocalBytes += threadLocals->p_memsz + threadLocals->p_align;
  if (*module.name == '\0') modules.finalisers = module.finalisers();
  if (role == code::Role::Heddle) modules.heddle = module.extent();
  if (role == code::Role::CLibrary) modules.libc = module.extent(), modules.libcData = module.data().back();
  if (role == code::Role::CLibrary && isFirstScan && threadLocals != nullptr)
    modules.libcThreadLocals = blockOf(module, *threadLocals);
  if (role == code::Role::Loader) modules.loader = module.extent();
  if (role == code::Role::Unwinder) modules.unwinder = module.extent();
  if (role == code::Role::CppLibrary) modules.cppLibrary = module.extent();
  // The state of the others belongs to the process, or to Heddle.
  if (role != code::Role::Test && role != code::Role::CppLibrary) return;
  std::ranges::copy(module.data(), std::back_inserter(modules.data));
  if (threadLocals != nullptr && threadLocals->p_memsz != 0)
    addThreadLocals(blockOf(module, *threadLocals), isFirstScan);
}

}  // namespace

void scanModules() {
  const bool isFirstScan = modules.data.empty();
  modules.data.clear();
  allThreadLocalBytes = 0;
  modules.errnoOffset = static_cast<std::intptr_t>(addressOf(&errno) - pthread_self());
  for (const code::Module& module : code::loadedModules()) addModule(module, isFirstScan);
  modules.data.insert(modules.data.end(), inheritance.data.begin(), inheritance.data.end());
}

std::size_t threadLocalBytes() { return allThreadLocalBytes; }

}  // namespace heddle
