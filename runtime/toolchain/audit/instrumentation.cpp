// Whether the program as a whole was built and loaded so that the runtime sees it.
#include <dlfcn.h>

#include <algorithm>

#include "runtime/toolchain/audit/audit.hpp"
#include "runtime/toolchain/audit/tested_module.hpp"

namespace heddle {
namespace {

using audit::TestedModule;

constexpr const char* kAdvice =
    "compile its sources with heddle-c++ or heddle-cc, or as a target that links heddle::heddle";

std::optional<std::string> findTakenHook() {
  const auto heddle = code::moduleAt(reinterpret_cast<code::Address>(&findTakenHook));
  for (const char* name : {"__tsan_atomic32_load", "__tsan_write4", "pthread_create", "pthread_mutex_lock",
                           "pthread_cond_wait", "malloc", "free"}) {
    // In an executable that is not position-independent, an import has an address of its own.
    void* address = dlsym(RTLD_DEFAULT, name);
    Dl_info owner;
    void* symbol = nullptr;
    if (heddle->contains(reinterpret_cast<code::Address>(address)) ||
        dladdr1(address, &owner, &symbol, RTLD_DL_SYMENT) == 0 ||
        (symbol != nullptr && static_cast<const Elf64_Sym*>(symbol)->st_shndx == SHN_UNDEF)) {
      continue;
    }
    return std::string(name) + " comes from " + owner.dli_fname +
           " instead of from Heddle, which would not see its calls; libheddle.so must be loaded first, and "
           "can't be combined with a sanitizer's runtime or another allocator";
  }
  return std::nullopt;
}

bool hasUninstrumentedMain(const TestedModule& executable) {
  if (!executable.imports("__tsan_")) return true;
  if (executable.isStripped()) return false;
  const auto functions = executable.functions();
  return std::any_of(functions.begin(), functions.end(), [&](const audit::NamedFunction& function) {
    return std::strcmp(function.symbol, "main") == 0 && !executable.isInstrumented(function.code.begin);
  });
}

}  // namespace

std::optional<std::string> auditInstrumentation() {
  if (auto problem = findTakenHook()) return problem;

  const auto modules = audit::testedModules();
  const auto any = [&](auto&& holds) { return std::any_of(modules.begin(), modules.end(), holds); };
  if (!any([](const TestedModule& module) {
        return module.isStripped() ? module.imports("__tsan_") : !module.instrumentedCode().empty();
      })) {
    return std::string("the test is not instrumented: ") + kAdvice;
  }

  // Heddle's fallback main and a test framework's are not part of any test.
  const bool mainIsTest = !any([](const TestedModule& module) {
    return module.imports("heddle_register_test") || module.imports("heddle_explore");
  });
  if (mainIsTest && hasUninstrumentedMain(modules.front())) {
    return std::string("the test's main is not instrumented: ") + kAdvice;
  }
  return std::nullopt;
}

bool isInstrumented(std::uintptr_t address) {
  static const auto& modules = *new auto(audit::testedModules());
  return std::ranges::any_of(modules,
                             [&](const TestedModule& module) { return module.isInstrumented(address); });
}

}  // namespace heddle
