#include "runtime/kernel/imports.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>

#include <algorithm>
#include <set>
#include <string_view>

#include "runtime/arch/x86_64/system/call_numbers.hpp"
#include "runtime/elf/module.hpp"
#include "runtime/machine/machine.hpp"

namespace heddle::kernel {
namespace {

Imports findImports() {
  const OutsideTest outside;
  std::set<std::string_view> imported;
  for (const code::Module& module : code::loadedModules()) {
    if (module.role() != code::Role::Test) continue;
    for (const code::Import& import : module.imports()) imported.emplace(import.name);
  }
  const auto any = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return imported.contains(name); });
  };
  const auto anyWith = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(imported, [&](std::string_view name) {
      return std::ranges::any_of(parts, [&](auto part) { return name.find(part) != std::string_view::npos; });
    });
  };
  const auto byNumber = [&](std::uint32_t number) {
    return imported.contains("syscall") && mayMakeSystemCall(number);
  };
  return {.processes = any({"fork", "vfork", "clone", "posix_spawn", "posix_spawnp", "system", "popen"}),
          .timers = any({"timerfd_create"}),
          .signalDescriptors = any({"signalfd"}),
          .sendsSignals =
              any({"kill", "tgkill", "sigqueue", "pthread_kill", "pthread_sigqueue"}) || byNumber(SYS_tgkill),
          .cancels = any({"pthread_cancel"}),
          .binds = any({"bind"}),
          .timesJoins = any({"pthread_tryjoin_np", "pthread_timedjoin_np", "pthread_clockjoin_np"}),
          .processId = any({"getpid"}) || byNumber(SYS_getpid),
          .barriers = byNumber(SYS_membarrier),
          .readsFiles =
              any({"read", "readv", "pread", "pread64", "getc", "fstat", "fstat64", "stat", "stat64", "mmap",
                   "mmap64"}) ||
              anyWith({"fread", "fget", "fscanf", "getline", "getdelim", "ifstream", "_fstream", "filebuf",
                       "file_size", "ftell", "__fpending", "getc_unlocked", "lstat", "fstatat", "statx"}),
          .changesFiles =
              any({"creat", "creat64", "syscall"}) ||
              anyWith({"open", "mkd", "temp", "link", "remove", "rename", "rmdir", "truncate", "chmod",
                       "fstream", "filebuf", "create_", "copy", "resize_file", "permissions"})};
}

}  // namespace

const Imports& imports() {
  static const Imports found = findImports();
  return found;
}

bool usesRealKernel() { return !machine.options.explored && imports().processes; }

bool goesToRealKernel(const char* call) {
  if (!usesRealKernel()) return false;
  if (std::ranges::count_if(std::span(machine.threads.data(), machine.program.threads), &Thread::live) > 1) {
    refuse(
        fmt::format("{} is not modelled in a direct run of a program that can start processes: "
                    "run the test with explorer",
                    call));
  }
  return true;
}

}  // namespace heddle::kernel
