// Destructors of thread_local objects, and thread-specific keys.
#include <climits>
#include <utility>

#include "runtime/machine/extras.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/hooks/threads.hpp"

namespace heddle {
namespace {

KeyRecord* findKey(KeyRecord* list, pthread_key_t key) {
  while (list != nullptr && list->key != key) list = list->next;
  return list;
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
      const KeyRecord* key = findKey(machine.program.keys, entry->key);
      void* value = std::exchange(entry->value, nullptr);
      if (value != nullptr && key != nullptr && key->value != nullptr) {
        reinterpret_cast<void (*)(void*)>(key->value)(value);
      }
    }
  }
}

HEDDLE_HOOK(int, __cxa_thread_atexit_impl, (void (*destructor)(void*), void* object, void* /*module*/)) {
  extras().destructors = makeInternal(ExitHandler{destructor, object, extras().destructors});
  return 0;
}

// Keys are numbered above glibc's, some of which libraries may have taken before the test began.
HEDDLE_HOOK(int, pthread_key_create, (pthread_key_t * key, void (*destructor)(void*))) {
  noteRange(key, sizeof(*key), true, hookCaller());
  KeyRecord*& keys = machine.program.keys;
  *key = keys == nullptr ? PTHREAD_KEYS_MAX : keys->key + 1;
  keys = makeInternal(KeyRecord{*key, reinterpret_cast<void*>(destructor), keys});
  return 0;
}

HEDDLE_HOOK(int, pthread_key_delete, (pthread_key_t key)) {
  if (KeyRecord* record = findKey(machine.program.keys, key)) record->value = nullptr;
  return 0;
}

HEDDLE_HOOK(void*, pthread_getspecific, (pthread_key_t key)) {
  const KeyRecord* entry = findKey(extras().keyValues, key);
  return entry == nullptr ? nullptr : entry->value;
}

HEDDLE_HOOK(int, pthread_setspecific, (pthread_key_t key, const void* value)) {
  KeyRecord* entry = findKey(extras().keyValues, key);
  if (entry == nullptr)
    entry = extras().keyValues = makeInternal(KeyRecord{key, nullptr, extras().keyValues});
  if (std::exchange(entry->value, const_cast<void*>(value)) != value) ++running->progress;
  return 0;
}

}  // namespace heddle
