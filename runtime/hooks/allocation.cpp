// The malloc family. The test allocates from its arenas; the C runtime and Heddle, from the real heap.
#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "runtime/elf/module.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/machine/native.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/memory/reuse.hpp"

extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
void __libc_free(void*);
}

namespace heddle {

HEDDLE_REAL(std::size_t, malloc_usable_size, (void*));

// These may reach a switch point, unlike the functions that call them.
HEDDLE_ENTRY(void, heddle_offer_address, (std::uintptr_t address, std::size_t size)) {
  offerAddress({address, address + size});
}
HEDDLE_ENTRY(std::uintptr_t, heddle_take_address, (std::size_t size)) { return takeAddress(size); }
extern "C" void heddle_offer_address(std::uintptr_t address, std::size_t size);
extern "C" std::uintptr_t heddle_take_address(std::size_t size);

namespace {

inline bool testIsRunning() { return !running->outside || runsNatively; }
inline bool isForTest(std::uintptr_t pc) { return testIsRunning() && !modules.isSystem(pc); }
inline bool inArena(const void* pointer) { return kArena.contains(addressOf(pointer)); }

inline bool allocatesForTest(std::uintptr_t pc) {
  return isForTest(pc) || (modules.libc.contains(pc) && LentHeap::frame() != 0);
}

/// The forms of `operator new` that call another allocation function instead of jumping to it.
bool isInOperatorNew(std::uintptr_t pc) {
  static const auto bodies = [] {
    const OutsideTest outside;
    std::array<Range, 3> found{};
    Range* next = found.data();
    for (const char* name : {"_ZnwmRKSt9nothrow_t", "_ZnamRKSt9nothrow_t", "_ZnwmSt11align_val_t"}) {
      Dl_info place{};
      void* symbol = nullptr;
      const void* function = dlsym(RTLD_NEXT, name);
      if (dladdr1(function, &place, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr)
        *next++ = {addressOf(function), addressOf(function) + static_cast<Elf64_Sym*>(symbol)->st_size};
    }
    return found;
  }();
  return std::ranges::any_of(bodies, [&](Range body) { return body.contains(pc); });
}

/// libstdc++.so hands its own blocks from thread to thread by atomics that have no hook.
std::uintptr_t checkedCaller(std::uintptr_t pc) {
  if (modules.libc.contains(pc)) {
    std::uintptr_t frame = LentHeap::frame();
    while (frame != 0 && modules.heddle.contains(wordAt(frame + 8))) frame = wordAt(frame);
    pc = frame != 0 ? wordAt(frame + 8) : 0;
  }
  return modules.cppLibrary.contains(pc) && (runsNatively || !isInOperatorNew(pc)) ? 0 : pc;
}

/// No thread may be switched out in the middle of a library whose locks have no hook.
inline bool mayReuse(std::uintptr_t pc) { return !runsNatively && !modules.isLibrary(pc); }

void* allocateFor(std::uintptr_t pc, std::size_t size, bool zeroed = false, std::size_t alignment = 16) {
  const auto take = machine.options.settings.reuse != 0 ? heddle_take_address : takeAddress;
  return allocate(
      {size, alignment, zeroed, checkedCaller(pc), alignment <= 16 && mayReuse(pc) ? take(size) : 0});
}

void* allocateOrSetErrno(std::size_t size, std::uintptr_t pc, bool zeroed = false,
                         std::size_t alignment = 16) {
  void* block = allocateFor(pc, size, zeroed, alignment);
  scrubStack();
  if (block == nullptr) errno = ENOMEM;
  return block;
}

void* allocateAligned(std::size_t alignment, std::size_t size, std::uintptr_t pc) {
  // The C library rejects an alignment that can't be rounded up.
  if (!allocatesForTest(pc) || alignment > SIZE_MAX / 2 + 1) return __libc_memalign(alignment, size);
  return allocateOrSetErrno(size, pc, false, std::bit_ceil(alignment));
}

bool isInModule(std::uintptr_t address) {
  const OutsideTest outside;
  return code::moduleAt(address).has_value();
}

void releaseAndOffer(void* pointer, std::uintptr_t pc) {
  // Only std::thread knows the address of the block in which it keeps a thread's function.
  const bool startedThread = pointer == running->argument &&
                             modules.cppLibrary.contains(reinterpret_cast<std::uintptr_t>(running->body));
  if (!mayReuse(pc) || startedThread || inRule()) return release(pointer);
  const Range block{addressOf(pointer), addressOf(pointer) + sizeOfBlock(pointer)};
  release(pointer);
  machine.options.settings.reuse != 0 ? heddle_offer_address(block.begin, block.size()) : offerAddress(block);
}

void releaseForTest(void* pointer, std::uintptr_t pc) {
  const std::uintptr_t address = addressOf(pointer);
  if (inArena(pointer)) return releaseAndOffer(pointer, pc), scrubStack();
  if (isInModule(address)) {
    fail(ViolationKind::Misuse, "frees {variable}, which is not on the heap", pointer);
  }
  // The C library made this block. A restore can't bring it back, so it stays.
  if (!machine.options.explored) __libc_free(pointer);
}

void* reallocate(void* pointer, std::size_t size, std::uintptr_t pc) {
  if (pointer == nullptr && allocatesForTest(pc)) return allocateOrSetErrno(size, pc);
  if (!inArena(pointer) && !isForTest(pc)) return __libc_realloc(pointer, size);
  if (runsNatively && inArena(pointer) && growNatively(pointer, size)) return pointer;
  const std::size_t kept =
      std::min(size, inArena(pointer) ? sizeOfBlock(pointer) : heddle_real_malloc_usable_size(pointer));
  void* moved = size == 0 ? nullptr : allocateOrSetErrno(size, pc);
  if (moved == nullptr && size != 0) return nullptr;
  noteRange(pointer, kept, false, pc);
  noteRange(moved, kept, true, pc);
  moveBytes(moved, pointer, kept);
  releaseForTest(pointer, pc);
  return moved;
}

char* duplicate(const char* text, std::size_t limit, std::uintptr_t pc) {
  const std::size_t length = strnlen(text, limit);
  noteRange(text, std::min(length + 1, limit), false, pc);
  void* copy = isForTest(pc) ? allocateOrSetErrno(length + 1, pc, true) : __libc_calloc(length + 1, 1);
  if (copy == nullptr) return nullptr;
  noteRange(copy, length, true, pc);
  return static_cast<char*>(moveBytes(copy, text, length));
}

}  // namespace

HEDDLE_LEAF(void*, malloc, (std::size_t size)) {
  return allocatesForTest(HEDDLE_CALLER) ? allocateOrSetErrno(size, HEDDLE_CALLER) : __libc_malloc(size);
}

HEDDLE_LEAF(void*, calloc, (std::size_t count, std::size_t size)) {
  std::size_t bytes = 0;
  if (!allocatesForTest(HEDDLE_CALLER) || __builtin_mul_overflow(count, size, &bytes))
    return __libc_calloc(count, size);
  return allocateOrSetErrno(bytes, HEDDLE_CALLER, true);
}

HEDDLE_LEAF(void*, realloc, (void* pointer, std::size_t size)) {
  return reallocate(pointer, size, HEDDLE_CALLER);
}

HEDDLE_LEAF(void*, reallocarray, (void* pointer, std::size_t count, std::size_t size)) {
  std::size_t bytes = 0;
  return reallocate(pointer, __builtin_mul_overflow(count, size, &bytes) ? ~std::size_t{0} : bytes,
                    HEDDLE_CALLER);
}

HEDDLE_LEAF(void*, aligned_alloc, (std::size_t alignment, std::size_t size)) {
  return allocateAligned(alignment, size, HEDDLE_CALLER);
}

HEDDLE_LEAF(void*, memalign, (std::size_t alignment, std::size_t size)) {
  return allocateAligned(alignment, size, HEDDLE_CALLER);
}

HEDDLE_LEAF(void*, valloc, (std::size_t size)) { return allocateAligned(kPageBytes, size, HEDDLE_CALLER); }

HEDDLE_LEAF(void*, pvalloc, (std::size_t size)) {
  return allocateAligned(kPageBytes, std::max(size, alignUp(size, kPageBytes)), HEDDLE_CALLER);
}

HEDDLE_LEAF(int, posix_memalign, (void** result, std::size_t alignment, std::size_t size)) {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* block = allocateAligned(alignment, size, HEDDLE_CALLER);
  if (block == nullptr) return ENOMEM;
  noteRange(result, sizeof(*result), true, HEDDLE_CALLER);
  *result = block;
  return 0;
}

HEDDLE_LEAF(void, free, (void* pointer)) {
  if (pointer == nullptr) return;
  if (inArena(pointer) ? testIsRunning() : isForTest(HEDDLE_CALLER))
    return releaseForTest(pointer, HEDDLE_CALLER);
  if (!inArena(pointer)) __libc_free(pointer);
}

HEDDLE_LEAF(std::size_t, malloc_usable_size, (void* pointer)) {
  return inArena(pointer) ? sizeOfBlock(pointer) : heddle_real_malloc_usable_size(pointer);
}

HEDDLE_LEAF(char*, strdup, (const char* text)) { return duplicate(text, kUnboundedText, HEDDLE_CALLER); }

HEDDLE_LEAF(char*, strndup, (const char* text, std::size_t limit)) {
  return duplicate(text, limit, HEDDLE_CALLER);
}

// libstdc++ has no frame pointers, so through its `operator new` a trace would miss the caller.
extern "C" [[gnu::visibility("default")]] void* heddle_new(std::size_t size) {
  void* block = testIsRunning() ? allocateFor(HEDDLE_CALLER, size) : __libc_malloc(size);
  return block != nullptr ? block : reinterpret_cast<void* (*)(std::size_t)>(dlsym(RTLD_NEXT, "_Znwm"))(size);
}
HEDDLE_VERSIONED(heddle_new, "_Znwm", "GLIBCXX_3.4");

// Anonymous mappings come from the arena too, so that checkpoints cover them.
HEDDLE_HOOK(void*, mmap, (void* hint, std::size_t size, int protection, int flags, int file, off_t offset)) {
  const bool anonymous = (flags & MAP_ANONYMOUS) != 0;
  if (!machine.options.explored || (!anonymous && (protection & PROT_WRITE) == 0)) {
    return heddle_real_mmap(hint, size, protection, flags, file, offset);
  }
  if (!anonymous || (flags & MAP_FIXED) != 0)
    refuse("mmap of a writable file or at a fixed address is not modelled: give the test anonymous memory");
  if (size == 0) return errno = EINVAL, MAP_FAILED;
  size = alignUp(size, kPageBytes);
  const std::uintptr_t pages = alignUp(addressOf(allocateInternal(size + kPageBytes)), kPageBytes);
  if (running->quiet == 0) noteScopeEnd({pages, size, true, hookCaller()}, Boundary::Allocation);
  return pointerTo(pages);
}

HEDDLE_HOOK(void*, mmap64,
            (void* hint, std::size_t size, int protection, int flags, int file, off_t offset)) {
  return heddle_hook_mmap(hint, size, protection, flags, file, offset);
}

HEDDLE_HOOK(int, munmap, (void* address, std::size_t size)) {
  if (!machine.options.explored) return heddle_real_munmap(address, size);
  if (addressOf(address) % kPageBytes != 0 || size == 0) return errno = EINVAL, -1;
  // The pages themselves have to stay for the next execution.
  if (running->quiet != 0 || inRule()) return 0;
  size = alignUp(size, kPageBytes);
  noteRelease({addressOf(address), addressOf(address) + size});
  machine.program.stateWords += mix(mix(addressOf(address), size), 0);
  return 0;
}

HEDDLE_HOOK(int, madvise, (void* address, std::size_t size, int advice)) {
  if (!machine.options.explored || !inArena(address)) return heddle_real_madvise(address, size, advice);
  if (addressOf(address) % kPageBytes != 0) return errno = EINVAL, -1;
  if (advice != MADV_DONTNEED && advice != MADV_FREE) return 0;
  noteRange(address, alignUp(size, kPageBytes), true, hookCaller());
  fillBytes(address, 0, alignUp(size, kPageBytes));
  return 0;
}

}  // namespace heddle
