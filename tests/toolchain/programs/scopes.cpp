// Objects on a stack that another thread reads. Each test's name begins with its right verdict.
#include <alloca.h>
#include <pthread.h>

#include <heddle/heddle.hpp>

namespace {

pthread_t reader;

void startReading(const long& value) {
  const auto read = [](void* address) -> void* {
    [[maybe_unused]] const long copy = *static_cast<const long*>(address);
    return nullptr;
  };
  pthread_create(&reader, nullptr, read, const_cast<long*>(&value));
}

void finishReading() { pthread_join(reader, nullptr); }

struct Name {
  explicit Name(long value) : id(value) {}
  ~Name() {}
  long id;
};

void startWith(const Name& name) { startReading(name.id); }
void startWithCopy(long value) { startReading(value); }

struct Record {
  long words[4];
};

void startWithRecord(Record record) { startReading(record.words[3]); }

[[gnu::noinline]] void giveUp() { throw 1; }
volatile int two = 2;

void startWithCopyAndGiveUp(long value) {
  startReading(value);
  giveUp();
  finishReading();
}

void startWithBlock() { startReading(*static_cast<long*>(alloca(two * sizeof(long))) = 1); }

void startWithFirstBlock() {
  for (int round = 0; round < two; ++round) {
    auto* block = static_cast<long*>(alloca(two * sizeof(long)));
    if (round == 0) startReading(*block = 1);
  }
}

}  // namespace

HEDDLE_TEST("use-after-free: temporary object") {
  startWith(Name(1));
  finishReading();
}

HEDDLE_TEST("use-after-free: temporary number") {
  startReading(7);
  finishReading();
}

HEDDLE_TEST("use-after-free: local of a block") {
  {
    long local = 1;
    startReading(local);
  }
  finishReading();
}

HEDDLE_TEST("use-after-free: constant parameter") {
  startWithCopy(1);
  finishReading();
}

HEDDLE_TEST("use-after-free: parameter on the stack") {
  startWithRecord({});
  finishReading();
}

HEDDLE_TEST("use-after-free: local that an exception passes") {
  try {
    const Name name(1);
    startWith(name);
    throw 1;
  } catch (int) {
    finishReading();
  }
}

HEDDLE_TEST("use-after-free: parameter that an exception passes") {
  try {
    startWithCopyAndGiveUp(1);
  } catch (int) {
    finishReading();
  }
}

HEDDLE_TEST("use-after-free: local of a function that has nothing to destroy") {
  const auto work = [] {
    const long local = two;
    try {
      startReading(local);
      giveUp();
    } catch (double) {
    }
    finishReading();
  };
  try {
    work();
  } catch (int) {
    finishReading();
  }
}

HEDDLE_TEST("use-after-free: block of alloca") {
  startWithBlock();
  finishReading();
}

HEDDLE_TEST("use-after-free: first of several blocks of alloca") {
  startWithFirstBlock();
  finishReading();
}

// NOLINTBEGIN(modernize-avoid-c-arrays): only they can have a variable length
HEDDLE_TEST("use-after-free: array of variable length") {
  if (two != 0) {
    long array[two];
    startReading(array[1] = 1);
  }
  finishReading();
}

HEDDLE_TEST("use-after-free: array whose length the optimiser knows") {
  for (int length = 2; length == 2; ++length) {
    long array[length];
    startReading(array[1] = 1);
  }
  finishReading();
}

HEDDLE_TEST("verified: arrays of variable length in nested blocks and rounds") {
  for (int round = 0; round < 3; ++round) {
    if (round == 1) continue;
    long outer[two];
    startReading(outer[1] = 1);
    {
      long inner[two + round];
      inner[0] = round;
      two = static_cast<int>(inner[0]) - round + 2;
    }
    finishReading();
  }
}
// NOLINTEND(modernize-avoid-c-arrays)

HEDDLE_TEST("verified: temporary bound to a reference") {
  const Name& name = Name(1);
  startWith(name);
  finishReading();
}

HEDDLE_TEST("verified: temporary that lasts for its statement") { startWith(Name(1)), finishReading(); }

HEDDLE_TEST("verified: local of each iteration") {
  for (long round = 0; round < 3; ++round) {
    long local = round;
    startReading(local);
    finishReading();
  }
}
