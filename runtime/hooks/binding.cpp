#include "runtime/hooks/binding.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <set>

#include "runtime/elf/module.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/threading/native_calls.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/openmp/entries.hpp"

namespace heddle {
namespace {

std::array<const BoundCall*, kNumberedStubs> boundCalls{};
bool locksStreams = false;

class Binder {
 public:
  void bindNewModules() {
    const std::vector<code::Module> loaded = code::loadedModules();
    if (libraries_.empty()) std::ranges::copy_if(loaded, std::back_inserter(libraries_), isGlibc);
    if (!cppLibrary_) {
      const auto found = std::ranges::find(loaded, code::Role::CppLibrary, &code::Module::role);
      if (found != loaded.end()) cppLibrary_ = *found;
    }
    // The address of one that has been closed may be used again.
    std::set<code::Address> biases;
    for (const code::Module& module : loaded) {
      biases.insert(module.bias);
      if (!bound_.contains(module.bias) && module.role() <= code::Role::CppLibrary) bind(module);
    }
    bound_ = std::move(biases);
  }

  /// 0 if the call needs nothing.
  std::uintptr_t bindingOf(std::string_view name, std::uintptr_t function) {
    locksStreams |= name.ends_with("flockfile") || name.ends_with("ftrylockfile");
    if (openmp::isEntry(name) && function != 0) return stubFor(name, function, {});
    const auto library = std::ranges::find_if(
        libraries_, [&](const code::Module& module) { return module.contains(function, PF_X); });
    if (library == libraries_.end()) return 0;
    const auto found = callTable().find(name);
    if (found == callTable().end())
      return library->role() == code::Role::MathLibrary ? 0 : stubFor(name, function, {});
    const CallRow& row = found->second;
    if (!row.hook.empty()) {
      // A test that defines that function itself may well call the form from there.
      const std::uintptr_t hook = lookUp(std::string(row.hook).c_str());
      return modules.heddle.contains(hook) ? hook : 0;
    }
    return row.treatment == Treatment::Pure ? 0 : stubFor(name, function, row);
  }

  static std::uintptr_t lookUp(const char* name) {
    const void* address = dlsym(RTLD_DEFAULT, name);
    if (address == nullptr) dlerror();  // The test must not find this error pending.
    return addressOf(address);
  }

 private:
  static bool isGlibc(const code::Module& module) {
    const code::Role role = module.role();
    return role == code::Role::CLibrary || role == code::Role::MathLibrary || role == code::Role::Kernel;
  }

  void bind(const code::Module& module) {
    const Elf64_Phdr* sealed = module.segment(PT_GNU_RELRO);
    const auto protect = [&](int protection) {
      if (sealed == nullptr) return;
      const std::uintptr_t begin = alignDown(module.rangeOf(*sealed).begin, kPageBytes);
      if (mprotect(pointerTo(begin), alignDown(module.rangeOf(*sealed).end, kPageBytes) - begin,
                   protection) != 0)
        giveUp(std::string("the system does not let Heddle watch the calls of ") + module.path());
    };
    protect(PROT_READ | PROT_WRITE);
    for (const code::Import& import : module.imports()) {
      if (!module.contains(import.slot, PF_W)) continue;
      Word& slot = wordAt(import.slot);
      const bool isUnbound = import.mayBeLazy && module.contains(slot);
      const std::uintptr_t function = isUnbound ? lookUp(import.name) : slot;
      if (const std::uintptr_t binding = bindingOf(import.name, function)) slot = binding;
      if (module.role() != code::Role::Test || !cppLibrary_ || !cppLibrary_->contains(function, PF_X))
        continue;
      if (auto typed = describeCppCall(import.name))
        slot = stubFor(import.name, function, {}, std::move(typed));
    }
    protect(PROT_READ);
  }

  /// One for all modules, so that pointers to a function stay equal.
  std::uintptr_t stubFor(std::string_view name, std::uintptr_t function, const CallRow& row,
                         std::optional<TypedCall> typed = {}) {
    const auto [entry, added] = stubs_.try_emplace({std::string(name), function}, stubs_.size());
    if (entry->second >= kNumberedStubs) giveUp("the test imports too many of the C library's functions");
    if (added)
      boundCalls[entry->second] =
          new BoundCall{entry->first.first,    function,        row.treatment, parseSignature(row.accesses),
                        openmp::modelOf(name), std::move(typed)};
    return numberedStub(entry->second);
  }

  std::vector<code::Module> libraries_;
  std::optional<code::Module> cppLibrary_;
  std::set<code::Address> bound_;
  std::map<std::pair<std::string, std::uintptr_t>, std::size_t> stubs_;
};

Binder& binder() {
  static Binder& instance = *new Binder;
  return instance;
}

}  // namespace

void bindImports() {
  const OutsideTest outside;
  binder().bindNewModules();
}

std::uintptr_t bindingOf(const char* name) {
  bindImports();
  const OutsideTest outside;
  return binder().bindingOf(name, Binder::lookUp(name));
}

bool importsStreamLocks() { return locksStreams; }

void refuseCall(const char* name) {
  if (machine.options.explored || liveThreads() > 1)
    refuse(std::string(name) + " is not modelled: " + adviceOn(name));
}

void refuseLateCall(const char* name) {
  if (machine.solo || !machine.options.explored) return;
  refuse(std::string(name) +
         " is not modelled once a thread has started: no execution would get back the state that it changes, "
         "so call it before");
}

extern "C" [[gnu::used]] std::uintptr_t heddle_stub_called(CallFrame* frame) {
  const BoundCall& call = *boundCalls[frame->stub];
  if (running->outside) return call.function;
  if (call.typed) return noteCppCall(*call.typed, *frame), call.function;
  if (call.treatment == Treatment::Watched) return watchCall(call, *frame);
  if (call.model != 0) return call.model;
  refuseCall(call.name.c_str());
  return call.function;
}

extern "C" [[gnu::used]] void* heddle_fill_slot(RealSlot* slot) {
  const OutsideTest outside;
  void* replacement = native::replacementFor(slot->name);
  return slot->function =
             replacement != nullptr && callsExplore() ? replacement : dlsym(RTLD_NEXT, slot->name);
}

}  // namespace heddle
