// Runs the program that a seed gives, of counts, critical sections and barriers, and logs what it has seen.
// Some steps are taken only after an unusual value or choice, so that the first execution does not show them.
#include <pthread.h>

#include <barrier>
#include <cstdio>
#include <mutex>
#include <random>
#include <shared_mutex>
#include <string>
#include <vector>

#include "rarely.hpp"

namespace {

enum class Kind : std::uint8_t {
  // Those that commute.
  Borrow,
  BorrowAroundLoad,
  FillOwn,
  ReadCommon,
  ReadShared,
  MeetPosix,
  MeetStandard,
  // Those that may tell.
  Store,
  Load,
  Retain,
  Release,
  LoadCount,
  WriteCommon,
  WriteShared,
  TryLock,
  LoadInSection,
  AskWhoIsLast,
};

struct Step {
  Kind kind;
  bool isRare;
};

std::atomic<int> count, flag;
std::mutex mutex;
std::shared_mutex sharedMutex;
pthread_barrier_t posix;
std::barrier standard(3);
int common, shared;
std::array<int, 3> own;
std::array<unsigned, 3> seen;

int release() { return static_cast<int>(count.fetch_sub(1, std::memory_order_acq_rel) == 1); }
int load() { return flag.load(kRelaxed); }

int run(Kind kind, int self) {
  switch (kind) {
    case Kind::Borrow: return count.fetch_add(1, kRelaxed), release();
    case Kind::BorrowAroundLoad: {
      count.fetch_add(1, kRelaxed);
      const int value = load();
      return 2 * value + release();
    }
    case Kind::FillOwn: return std::lock_guard{mutex}, ++own[self];
    case Kind::ReadCommon: return std::lock_guard{mutex}, int{common};
    case Kind::ReadShared: return std::shared_lock{sharedMutex}, int{shared};
    case Kind::MeetPosix: return pthread_barrier_wait(&posix), 0;
    case Kind::MeetStandard: return standard.arrive_and_wait(), 0;
    case Kind::Store: return flag.store(self + 1, kRelaxed), 0;
    case Kind::Load: return load();
    case Kind::Retain: return count.fetch_add(1, kRelaxed), 0;
    case Kind::Release: return release();
    case Kind::LoadCount: return count.load(kRelaxed);
    case Kind::WriteCommon: return std::lock_guard{mutex}, common = 4 * common + self + 1;
    case Kind::WriteShared: return std::lock_guard{sharedMutex}, shared = 4 * shared + self + 1;
    case Kind::TryLock: return static_cast<int>(std::unique_lock(mutex, std::try_to_lock).owns_lock());
    case Kind::LoadInSection: return std::lock_guard{mutex}, 4 * load() + load();
    case Kind::AskWhoIsLast: return pthread_barrier_wait(&posix);
  }
  return 0;
}

/// Each thread has a step of one kind that commutes, and up to two others.
std::array<std::vector<Step>, 3> generate(std::mt19937& random) {
  const auto pick = [&](Kind first, Kind last) {
    return static_cast<Kind>(static_cast<unsigned>(first) +
                             random() % (static_cast<unsigned>(last) - static_cast<unsigned>(first) + 1));
  };
  const Kind main = pick(Kind::Borrow, Kind::MeetStandard);
  std::array<std::vector<Step>, 3> threads;
  for (std::vector<Step>& steps : threads) {
    steps.push_back({main, false});
    for (auto more = random() % 3; more > 0; --more) {
      const bool isRare = random() % 2 == 0;
      const Kind kind = isRare              ? pick(Kind::Store, Kind::AskWhoIsLast)
                        : random() % 2 == 0 ? pick(Kind::Store, Kind::Release)
                                            : pick(Kind::Borrow, Kind::ReadShared);
      steps.insert(steps.begin() + static_cast<long>(random() % (steps.size() + 1)), {kind, isRare});
    }
  }
  threads[2].insert(threads[2].begin(), {Kind::Store, false});
  return threads;
}

}  // namespace

int main(int /*count*/, char** arguments) {
  std::mt19937 random(std::stoul(arguments[1]));
  const auto threads = generate(random);
  count = static_cast<int>(random() % 4);
  pthread_barrier_init(&posix, nullptr, 3);
  const auto isUsual = [chooses = random() % 2 == 0] {
    return chooses ? heddle::choose(2) == 0 : load() != 3;
  };
  runThree([&](int self) {
    for (const Step& step : threads[self])
      seen[self] = 31 * seen[self] + (step.isRare && isUsual() ? 0 : 1 + run(step.kind, self));
  });
  std::FILE* log = std::fopen(arguments[2], "a");
  std::fprintf(log, "%u %u %u\n", seen[0], seen[1], seen[2]);
  return std::fclose(log);
}
