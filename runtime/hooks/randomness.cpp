// Random numbers: a fixed stream for each thread, the same in every execution.
#include <cstdlib>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/machine/native.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle {
namespace {

/// The state of glibc's generators, which would otherwise be shared and never reset.
struct Generators {
  random_data data{};
  std::array<char, 128> table{};
  drand48_data congruential{};
};

std::uint64_t draw() {
  ++running->progress;
  return mix(running->pathHash, ++extras().randomDraws);
}

Generators& generators() {
  void*& state = extras().randomState;
  ++running->progress;
  if (state != nullptr) return *static_cast<Generators*>(state);
  if (running->parent != nullptr && running->quiet == 0)
    noteCaveat(
        "{line} uses a random generator of the C library, which here each thread has and seeds for itself");
  Generators& made = *makeInternal(Generators{});
  initstate_r(static_cast<unsigned>(running->pathHash) + 1, made.table.data(), made.table.size(), &made.data);
  srand48_r(static_cast<long>(running->pathHash), &made.congruential);
  state = &made;
  return made;
}

}  // namespace

HEDDLE_HOOK(long, getrandom, (void* buffer, std::size_t size, unsigned /*flags*/)) {
  noteRange(buffer, size, true, hookCaller());
  for (std::byte& byte : std::span(static_cast<std::byte*>(buffer), size))
    byte = static_cast<std::byte>(draw());
  return static_cast<long>(size);
}

HEDDLE_HOOK(int, getentropy, (void* buffer, std::size_t size)) {
  heddle_hook_getrandom(buffer, size, 0);
  return 0;
}

HEDDLE_HOOK(void, arc4random_buf, (void* buffer, std::size_t size)) {
  heddle_hook_getrandom(buffer, size, 0);
}
HEDDLE_HOOK(std::uint32_t, arc4random, ()) { return static_cast<std::uint32_t>(draw()); }
HEDDLE_HOOK(std::uint32_t, arc4random_uniform, (std::uint32_t bound)) {
  return bound == 0 ? 0 : draw() % bound;
}

extern "C" [[gnu::visibility("default")]] unsigned heddle_random_device() {
  if (!runsNatively) return static_cast<unsigned>(draw());
  unsigned value = 0;
  heddle_real_getentropy(&value, sizeof value);
  return value;
}
HEDDLE_VERSIONED(heddle_random_device, "_ZNSt13random_device9_M_getvalEv", "GLIBCXX_3.4.18");

HEDDLE_HOOK(long, random, ()) {
  std::int32_t value = 0;
  random_r(&generators().data, &value);
  return value;
}
HEDDLE_HOOK(int, rand, ()) { return static_cast<int>(heddle_hook_random()); }
HEDDLE_HOOK(void, srandom, (unsigned seed)) { srandom_r(seed, &generators().data); }
HEDDLE_HOOK(void, srand, (unsigned seed)) { heddle_hook_srandom(seed); }

#define HEDDLE_CONGRUENTIAL(T, name)              \
  HEDDLE_HOOK(T, name, ()) {                      \
    T value = 0;                                  \
    name##_r(&generators().congruential, &value); \
    return value;                                 \
  }

HEDDLE_CONGRUENTIAL(double, drand48)
HEDDLE_CONGRUENTIAL(long, lrand48)
HEDDLE_CONGRUENTIAL(long, mrand48)
HEDDLE_HOOK(void, srand48, (long seed)) { srand48_r(seed, &generators().congruential); }

}  // namespace heddle
