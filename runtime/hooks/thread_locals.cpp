// Destructors of thread_local objects, and thread-specific keys.
#include <array>
#include <climits>
#include <utility>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/hooks/threads.hpp"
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

void* destructorOf(pthread_key_t key) {
  if (const KeyRecord* record = findKey(machine.program.keys, key)) return record->value;
  return key < PTHREAD_KEYS_MAX ? earlyDestructors[key] : nullptr;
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
      void* destructor = destructorOf(entry->key);
      void* value = std::exchange(entry->value, nullptr);
      if (value != nullptr && destructor != nullptr) reinterpret_cast<void (*)(void*)>(destructor)(value);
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
  noteRange(key, sizeof(*key), true, hookCaller());
  KeyRecord*& keys = machine.program.keys;
  *key = keys == nullptr || keys->key < PTHREAD_KEYS_MAX ? PTHREAD_KEYS_MAX : keys->key + 1;
  keys = makeInternal(KeyRecord{*key, reinterpret_cast<void*>(destructor), keys});
  return 0;
}

HEDDLE_ENTRY(int, pthread_key_delete, (pthread_key_t key)) {
  if (running->outside) {
    if (key < PTHREAD_KEYS_MAX) earlyDestructors[key] = nullptr;
    return heddle_real_pthread_key_delete(key);
  }
  // An early key gets a record too, at the end of the list, so that a restore brings its destructor back.
  KeyRecord** record = &machine.program.keys;
  while (*record != nullptr && (*record)->key != key) record = &(*record)->next;
  if (*record == nullptr && key < PTHREAD_KEYS_MAX) *record = makeInternal(KeyRecord{key, nullptr, nullptr});
  if (*record != nullptr) (*record)->value = nullptr;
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
