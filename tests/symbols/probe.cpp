// Stands in for the runtime: tracks the heap and the stacks, and runs one thread at a time.
#include "tests/symbols/probe.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unwind.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "explorer/symbols/symbols.hpp"

#define EXPORT [[gnu::visibility("default")]]

namespace heddle {
namespace {

struct World {
  Symbols symbols;
  std::vector<HeapBlockView> blocks;
  std::vector<Backtrace> stacks;
  std::vector<std::uintptr_t> threadPointers;
  void* (*deferredBody)(void*) = nullptr;
  void* deferredArgument = nullptr;
};

bool insideProbe = false;

/// While one exists, allocations are the probe's own.
class Entry {
 public:
  Entry() : wasInside_(std::exchange(insideProbe, true)) {}
  ~Entry() { insideProbe = wasInside_; }

  World* operator->() const {
    static auto* world = new World;
    return world;
  }

 private:
  bool wasInside_;
};

Backtrace backtrace() {
  Backtrace stack;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        auto& frames = *static_cast<Backtrace*>(argument);
        // The unwinder's CFA is that of the frame just left, which is this frame's stack pointer.
        Frame frame{.pc = _Unwind_GetIP(context) - 1, .stackPointer = _Unwind_GetCFA(context)};
        if (!frames.empty()) frames.back().cfa = frame.stackPointer;
        if (_Unwind_GetIP(context) == 0) return _URC_END_OF_STACK;
        std::ranges::transform(std::array{3, 6, 12, 13, 14, 15}, frame.registers.begin(),
                               [&](int number) { return _Unwind_GetGR(context, number); });
        frames.push_back(frame);
        return _URC_NO_REASON;
      },
      &stack);
  return stack;
}

void print(const std::string& name, const std::string& value) {
  const SourceLine at = Entry()->symbols.userLine(backtrace());
  std::printf("%s\t%u\t%s\t%s\t%s\n", at.file.c_str(), at.line, at.function.c_str(), name.c_str(),
              value.c_str());
}

void printVariable(const volatile void* object, std::size_t size, bool withValue) {
  const Entry world;
  std::vector<Backtrace> stacks = world->stacks;
  stacks.insert(stacks.begin(), backtrace());
  const Surroundings around{stacks, world->blocks, world->threadPointers};
  const Variable variable = world->symbols.variableAt(reinterpret_cast<std::uintptr_t>(object), size, around);
  const std::span value(reinterpret_cast<const std::byte*>(variable.address), size);
  print(variable.name, withValue ? world->symbols.show(variable, value, around) : "");
}

auto findBlock(std::vector<HeapBlockView>& blocks, void* address) {
  return std::ranges::lower_bound(blocks, reinterpret_cast<std::uintptr_t>(address), {},
                                  &HeapBlockView::address);
}

template <class Function>
Function* libcFunction(Function& /*replacement*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace
}  // namespace heddle

using heddle::Entry;

EXPORT void describe(const volatile void* address, std::size_t size) {
  heddle::printVariable(address, size, true);
}

EXPORT void describeAddress(const volatile void* address) { heddle::printVariable(address, 1, false); }

EXPORT void describeGlobal(const volatile void* address) {
  const Entry world;
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  const std::string name = world->symbols.globalName(number).value_or("none");
  heddle::print(name, world->symbols.globalAddress(name) == number ? "leads back" : "leads nowhere");
}

EXPORT void* operator new(std::size_t size) {
  void* address = std::malloc(size);
  if (heddle::insideProbe) return address;
  const Entry world;
  world->blocks.insert(heddle::findBlock(world->blocks, address),
                       {reinterpret_cast<std::uintptr_t>(address), size, heddle::backtrace()});
  return address;
}

// As in the runtime, a scene's freed blocks stay mapped.
EXPORT void operator delete(void* address) noexcept {
  if (heddle::insideProbe) std::free(address);
}

EXPORT void operator delete(void* address, std::size_t /*size*/) noexcept { operator delete(address); }

// A thread starts only when it is joined, so that its parent's stack stands still.
extern "C" EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* /*attributes*/,
                                     void* (*body)(void*), void* argument) noexcept {
  *thread = 1;
  Entry()->deferredBody = body;
  Entry()->deferredArgument = argument;
  return 0;
}

extern "C" EXPORT int pthread_join(pthread_t thread, void** result) {
  {
    const Entry world;
    world->stacks = {heddle::backtrace()};
    world->threadPointers = {reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer())};
  }
  const auto body = Entry()->deferredBody;
  void* argument = Entry()->deferredArgument;
  heddle::libcFunction(pthread_create, "pthread_create")(&thread, nullptr, body, argument);
  const int status = heddle::libcFunction(pthread_join, "pthread_join")(thread, result);
  Entry()->stacks.clear();
  return status;
}

// Reached through the standard library's inlined and out-of-line frames.
extern "C" EXPORT int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  heddle::printVariable(mutex, sizeof *mutex, false);
  return 0;
}
