// Destructors of thread_local objects, and thread-specific keys.
#include <array>
#include <climits>
#include <utility>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/hooks/threading/threads.hpp"
#include "runtime/machine/extras.hpp"

namespace heddle {

HEDDLE_REAL(int, pthread_key_create, (pthread_key_t*, void (*)(void*)));
HEDDLE_REAL(int, pthread_key_delete, (pthread_key_t));

namespace {

/// Of glibc's own keys: those made before the test began, by a library or by the caller of heddle::explore.
std::array<void*, PTHREAD_KEYS_MAX> earlyDestructors{};

KeyRecord* findKey(KeyRecord* list, pthread_key_t key) {
  while (list != nullptr && list->key != key) list = list->next;
  return list;
}

/// Where its destructor is kept; null if it is no key.
void** destructorOf(pthread_key_t key) {
  if (key < PTHREAD_KEYS_MAX) return &earlyDestructors[key];
  KeyRecord* record = findKey(machine.program.keys, key);
  return record == nullptr ? nullptr : &record->value;
}

/// Holds how many keys the test has made.
constexpr std::uintptr_t kKeyCount = kVirtualBit | 16;
/// Holds 1 once the key has been deleted.
std::uintptr_t deletionOf(pthread_key_t key) { return kVirtualBit | (kPageBytes + std::uintptr_t{key} * 8); }

/// Libraries make keys before the format is known, so the root counts no steps for them while it is alone.
bool keysContinueStep() { return machine.solo || replaysFormatOne(); }

Operation lookAtDeletion(pthread_key_t key) {
  return {.kind = OpKind::Load,
          .fresh = true,
          .continuesStep = keysContinueStep(),
          .action = Action::Internal,
          .size = 4,
          .address = deletionOf(key)};
}

/// A use that races with the deletion is undefined, and is reported as a race, so this needs no operation.
bool useKey(pthread_key_t key, bool deletes = false) {
  void** destructor = destructorOf(key);
  if (destructor == nullptr) return false;
  noteRange(destructor, sizeof(*destructor), deletes, hookCaller());
  return locationAt(locate(lookAtDeletion(key))).load() == 0;
}

}  // namespace

void runThreadDestructors() {
  while (running->extras != nullptr && running->extras->destructors != nullptr) {
    const ExitHandler handler = std::exchange(*running->extras->destructors, {});
    running->extras->destructors = handler.next;
    handler.function(handler.argument);
  }
}

void runKeyDestructors() {
  for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS; ++round) {
    for (KeyRecord* entry = extras().keyValues; entry != nullptr; entry = entry->next) {
      void* destructor = *destructorOf(entry->key);
      void* value = std::exchange(entry->value, nullptr);
      if (value != nullptr && destructor != nullptr && perform(lookAtDeletion(entry->key)).read == 0)
        reinterpret_cast<void (*)(void*)>(destructor)(value);
    }
  }
}

HEDDLE_HOOK(int, __cxa_thread_atexit_impl, (void (*destructor)(void*), void* object, void* /*module*/)) {
  extras().destructors = makeInternal(ExitHandler{destructor, object, extras().destructors});
  return 0;
}

// The test's keys are numbered above glibc's.
HEDDLE_ENTRY(int, pthread_key_create, (pthread_key_t * key, void (*destructor)(void*))) {
  if (running->outside) {
    const int error = heddle_real_pthread_key_create(key, destructor);
    if (error == 0) earlyDestructors[*key] = reinterpret_cast<void*>(destructor);
    return error;
  }
  const auto count = [](const Operation&, Value read, std::uint32_t) { return becomes(read + 1); };
  const Value made =
      updateState(kKeyCount, Action::Internal, Order::Relaxed, keysContinueStep(), 0, count).read;
  noteRange(key, sizeof(*key), true, hookCaller());
  *key = static_cast<pthread_key_t>(PTHREAD_KEYS_MAX + made);
  KeyRecord*& keys = machine.program.keys;
  keys = makeInternal(KeyRecord{*key, reinterpret_cast<void*>(destructor), keys});
  return 0;
}

HEDDLE_ENTRY(int, pthread_key_delete, (pthread_key_t key)) {
  if (running->outside) {
    if (key < PTHREAD_KEYS_MAX) earlyDestructors[key] = nullptr;
    return heddle_real_pthread_key_delete(key);
  }
  if (!useKey(key)) return EINVAL;
  updateState(deletionOf(key), Action::Internal, Order::Relaxed, keysContinueStep(), 0,
              [](const Operation&, Value, std::uint32_t) { return becomes(1); });
  useKey(key, true);
  return 0;
}

HEDDLE_HOOK(void*, pthread_getspecific, (pthread_key_t key)) {
  const KeyRecord* entry = findKey(extras().keyValues, key);
  return !useKey(key) || entry == nullptr ? nullptr : entry->value;
}

// glibc runs the destructors in order of their keys.
HEDDLE_HOOK(int, pthread_setspecific, (pthread_key_t key, const void* value)) {
  if (!useKey(key)) return EINVAL;
  KeyRecord* entry = findKey(extras().keyValues, key);
  if (entry == nullptr) {
    KeyRecord** link = &extras().keyValues;
    while (*link != nullptr && (*link)->key < key && !replaysFormatOne()) link = &(*link)->next;
    entry = *link = makeInternal(KeyRecord{key, nullptr, *link});
  }
  if (std::exchange(entry->value, const_cast<void*>(value)) != value) ++running->progress;
  return 0;
}

}  // namespace heddle
