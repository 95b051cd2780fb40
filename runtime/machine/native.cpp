#include "runtime/machine/native.hpp"

#include <link.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <string_view>

#include "runtime/machine/modules.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/locations.hpp"

namespace heddle {

bool runsNatively = false;
Inheritance inheritance;

namespace {

struct NativeMapping {
  Range range;
  bool isShared;
};

using Values = std::list<std::string>;

std::vector<NativeMapping> nativeMappings;
pthread_key_t recentValues;
pthread_mutex_t nativeMutex = PTHREAD_MUTEX_INITIALIZER;

int hasDynamicName(dl_phdr_info* module, std::size_t /*size*/, void* name) {
  for (const ElfW(Phdr) & header : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    const std::uintptr_t dynamic = module->dlpi_addr + header.p_vaddr;
    // The loader has relocated a dynamic section only if it is writable, which the vDSO's is not.
    if (header.p_type != PT_DYNAMIC || (header.p_flags & PF_W) == 0 || dynamic == addressOf(_DYNAMIC))
      continue;
    const char* names = nullptr;
    std::size_t size = 0;
    for (const auto* entry = pointerTo<ElfW(Dyn)>(dynamic); entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_STRTAB) names = pointerTo<char>(entry->d_un.d_ptr);
      if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
    }
    if (std::string_view(names, size).find(*static_cast<std::string*>(name)) != std::string_view::npos)
      return 1;
  }
  return 0;
}

bool isImported(const char* function) {
  std::string name = '\0' + std::string(function) + '\0';
  return dl_iterate_phdr(hasDynamicName, &name) != 0;
}

template <typename T>
Performed performOnWord(const Operation& operation) {
  std::atomic_ref<T> word(*pointerTo<T>(operation.address));
  for (T read = word.load();;) {
    const Outcome outcome = operation.outcome(read, 0);
    if (outcome.effect != Effect::Writes || word.compare_exchange_weak(read, static_cast<T>(outcome.written)))
      return {.read = read, .outcome = outcome};
  }
}

Performed performUnderLock(const Operation& operation) {
  const NativeLock lock;
  const Value read = toValue(pointerTo(operation.address), operation.size);
  const Outcome outcome = operation.outcome(read, 0);
  if (outcome.effect == Effect::Writes)
    fromValue(outcome.written, pointerTo(operation.address), operation.size);
  return {.read = read, .outcome = outcome};
}

}  // namespace

void NativeLock::lock() { pthread_mutex_lock(&nativeMutex); }
void NativeLock::unlock() { pthread_mutex_unlock(&nativeMutex); }

bool callsExplore() {
  static const bool calls = isImported("heddle_explore");
  return calls;
}

void decideOnNativeRun() {
  const auto needsMachine = [] {
    return isImported("heddle_scheduler_create") || isImported("heddle_sim_begin");
  };
  runsNatively = callsExplore() && (isStartedByExplorer() || !needsMachine());
  if (!runsNatively) return;
  pthread_atfork(NativeLock::lock, NativeLock::unlock, NativeLock::unlock);
  pthread_key_create(&recentValues, [](void* values) { delete static_cast<Values*>(values); });
}

void inheritProcess(Range stack) {
  runsNatively = false;
  inheritance = {.taken = true, .data = {stack}, .frames = captureStack()};
  for (const NativeMapping& mapping : nativeMappings) {
    // A write to shared memory would reach the other workers, and no checkpoint could undo it.
    if (mapping.isShared) {
      mprotect(pointerTo(mapping.range.begin), mapping.range.size(), PROT_READ);
    } else {
      inheritance.data.push_back(mapping.range);
    }
  }
  inheritHeap();
  scanModules();
}

Performed performNatively(const Operation& operation) {
  if (operation.kind == OpKind::Fence) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    return {};
  }
  if (operation.action == Action::SwitchContext) {
    sched_yield();
    return {};
  }
  if (!operation.accessesMemory()) giveUp("in this program, rules and choices belong inside heddle::explore");
  switch (operation.address % operation.size == 0 ? operation.size : 0) {
    case 1: return performOnWord<std::uint8_t>(operation);
    case 2: return performOnWord<std::uint16_t>(operation);
    case 4: return performOnWord<std::uint32_t>(operation);
    case 8: return performOnWord<std::uint64_t>(operation);
    default: return performUnderLock(operation);
  }
}

// One operation has at most four values in hand, so the least recently used of eight is free.
Value nativeValue(const void* bytes, std::size_t size) {
  // Destructors of other thread-locals may need it, so it is kept under a key, whose turn comes last.
  auto* values = static_cast<Values*>(pthread_getspecific(recentValues));
  if (values == nullptr) pthread_setspecific(recentValues, values = new Values(8));
  Values& recent = *values;
  const std::string_view wanted(static_cast<const char*>(bytes), size);
  auto entry = std::ranges::find(recent, wanted);
  if (entry == recent.end()) *--entry = wanted;
  recent.splice(recent.begin(), recent, entry);
  return addressOf(entry->data());
}

void noteNativeMapping(Range range, bool isShared) {
  const NativeLock lock;
  nativeMappings.push_back({range, isShared});
}

void forgetNativeMapping(Range range) {
  const NativeLock lock;
  std::vector<NativeMapping> kept;
  for (const auto& [mapped, isShared] : nativeMappings) {
    if (mapped.begin < range.begin)
      kept.push_back({{mapped.begin, std::min(mapped.end, range.begin)}, isShared});
    if (mapped.end > range.end) kept.push_back({{std::max(mapped.begin, range.end), mapped.end}, isShared});
  }
  nativeMappings = std::move(kept);
}

}  // namespace heddle
