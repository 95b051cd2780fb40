// Each function keeps a value across a hook and then uses it in a way that is easy to overlook.
#include <alloca.h>

#include <cassert>
#include <csetjmp>
#include <cstdarg>
#include <cstddef>
#include <cstdio>
#include <cstring>

#define SEPARATE __attribute__((noinline))

namespace {

long shared = 7;
void* published = nullptr;

/// A hook, and a value that the compiler can't predict: 7.
inline __attribute__((always_inline)) long seven() { return __atomic_load_n(&shared, __ATOMIC_RELAXED); }
SEPARATE void publish(void* address) { __atomic_store_n(&published, address, __ATOMIC_RELAXED); }
template <class T>
SEPARATE T* fetch() {
  return static_cast<T*>(__atomic_load_n(&published, __ATOMIC_RELAXED));
}

struct Pair {
  long first;
  long second;
};
SEPARATE Pair makePair() { return {seven(), seven() + 1}; }

SEPARATE long sumBeforeMember() { return fetch<long>()[-1] + seven(); }
SEPARATE void throughTheEnclosingObject() {
  Pair pair = makePair();
  publish(&pair.second);
  assert(sumBeforeMember() == 14);
}

SEPARATE void throughALaterMember() {
  Pair pair = makePair();
  publish(&pair);
  assert(fetch<Pair>()->second == 8);
}

SEPARATE void throughTheEndOfAnArray() {
  long values[2] = {seven(), 1};
  publish(values + 2);
  assert(fetch<long>()[-2] == 7);

  struct {
    struct {
      long values[2];
    } inner;
  } outer{{{seven(), 1}}};
  publish(outer.inner.values + 2);
  assert(fetch<long>()[-2] == 7);
}

SEPARATE void throughAStoredAddress() {
  long value = seven();
  long* holder = &value;
  publish(&holder);
  assert(**fetch<long*>() == 7);
}

SEPARATE void writtenAfterItEscapes() {
  long value = 0;
  publish(&value);
  value = seven();
  seven();
  assert(*fetch<long>() == 7);
}

SEPARATE void throughABiasedIndex() {
  long before = seven();
  long values[4] = {seven(), 2, 3, 4};
  long after = seven();
  assert(values[seven() - 7] + values[seven() - 4] + before + after == 25);
}

SEPARATE void throughEitherAddress() {
  long left = seven();
  long right = seven() + 1;
  const long* chosen = seven() == 7 ? &right : &left;
  seven();
  assert(*chosen == 8);
}

SEPARATE long readLate(const long* address) { return seven() + *address; }
SEPARATE const long* secondOf(const Pair& pair) { return &pair.second; }
SEPARATE void throughACallee() {
  const long value = seven();
  assert(readLate(&value) == 14);
  const Pair pair = makePair();
  const long* second = secondOf(pair);
  seven();
  assert(*second == 8);
}

template <class Function>
SEPARATE long callLate(const Function& function) {
  seven();
  return function();
}
SEPARATE void throughAClosure() {
  long captured = seven();
  assert(callLate([&] { return captured; }) == 7);
}

struct Large {
  long values[5];
};
SEPARATE long lastOfLarge(Large large) { return seven() + large.values[4]; }
SEPARATE long sumOfMany(long a, long b, long c, long d, long e, long f, long g, const long* h) {
  return seven() + a + b + c + d + e + f + g + *h;
}
SEPARATE long sumOfVariable(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  long sum = 0;
  while (count-- > 0) sum += seven() + va_arg(arguments, long);
  va_end(arguments);
  return sum;
}
SEPARATE void asStackArguments() {
  const long x = seven();
  assert(lastOfLarge({{x, x, x, x, x + 1}}) == 15);
  const long last = seven();
  assert(sumOfMany(x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, &last) == 84);
  assert(sumOfVariable(8, x, x, x, x, x, x, x, x) == 112);
}

SEPARATE void asTheExpectedValue() {
  long expected = seven();
  seven();
  assert(__atomic_compare_exchange_n(&shared, &expected, 7, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

SEPARATE void byTheLibrary() {
  char text[8] = "1";
  Pair original = makePair();
  Pair copy;
  seven();
  std::memcpy(&copy, &original, sizeof copy);
  seven();
  long parsed = 0;
  assert(copy.second == 8 && std::sscanf(text, "%ld", &parsed) == 1 && parsed == 1);
}

/// Saves its caller's registers, and never returns to restore them.
SEPARATE void alwaysThrow() {
  const long a = seven(), b = seven(), c = seven(), d = seven(), e = seven();
  throw a * seven() + b * c + d * e;
}
SEPARATE void onlyInAHandler() {
  const long a = seven(), b = seven() + 1, c = seven() + 2;
  try {
    alwaysThrow();
  } catch (long thrown) {
    assert(thrown == 147 && a * b * c == 504);
  }
}

std::jmp_buf jumpTarget;
SEPARATE void afterALongJump() {
  volatile long value = seven();
  if (setjmp(jumpTarget) != 0) {
    assert(value == 7);
    return;
  }
  seven();
  std::longjmp(jumpTarget, 1);
}

SEPARATE void inAnIrregularFrame() {
  alignas(128) long aligned = seven();
  auto* dynamic = static_cast<long*>(alloca(seven() * sizeof(long)));
  dynamic[3] = seven();
  assert(readLate(&aligned) + readLate(dynamic + 3) == 28);
}

SEPARATE void afterAComputedJump() {
  void* const targets[] = {&&even, &&odd};
  const long value = seven();
  goto* targets[seven() % 2];
even:
  assert(false);
odd:
  assert(value == 7);
}

SEPARATE void inPartOfARegister() {
  union {
    long whole;
    char bytes[8];
  } value{seven() << 16};
  value.bytes[0] = static_cast<char>(seven());
  seven();
  assert(value.whole == 0x70007);
}

}  // namespace

int main() {
  // These stay in callee-saved registers, which the functions save, restore or leave alone.
  const long a = seven(), b = seven() + 1, c = seven() + 2;
  throughTheEnclosingObject();
  throughALaterMember();
  throughTheEndOfAnArray();
  throughAStoredAddress();
  writtenAfterItEscapes();
  throughABiasedIndex();
  throughEitherAddress();
  throughACallee();
  throughAClosure();
  asStackArguments();
  asTheExpectedValue();
  byTheLibrary();
  onlyInAHandler();
  afterALongJump();
  inAnIrregularFrame();
  afterAComputedJump();
  inPartOfARegister();
  assert(a * b * c == 504);
}
