// The state search on loops that count their turns, and on what it skips or hashes in short.
#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "together.hpp"

namespace {

std::atomic<int> flag, noise;

/// Returns the count, which stays below `period`.
[[gnu::noinline]] unsigned awaitCounting(unsigned period) {
  unsigned turns = 0;
  while (flag == 0) turns = turns + 1 == period ? 0 : turns + 1;
  return turns;
}

constexpr auto raiseFlag = [] { noise = 1, flag = 1; };

[[gnu::noinline]] bool tryExactly(int trials) {
  for (int trial = 0; trial != trials; ++trial) {
    if (flag != 0) return true;
  }
  return false;
}

}  // namespace

HEDDLE_TEST("a count that comes round is followed in full") {
  // options: --reduction states
  together([] { assert(awaitCounting(300) < 300); }, raiseFlag);
}

HEDDLE_TEST("so its last value is seen") {
  // options: --reduction states --minimise-seconds 0
  together([] { assert(awaitCounting(300) != 299); }, raiseFlag);  // expect: assertion
}

HEDDLE_TEST("a count that is left out is a bound") {
  // options: --reduction states --fact approximate
  // verdict: bounded
  // says: counting.cpp:18 counts its turns
  together([] { assert(awaitCounting(~0U) != 100); }, raiseFlag);
}

HEDDLE_TEST("but its first values are kept") {
  // options: --reduction states --fact approximate
  together([] { assert(awaitCounting(~0U) != 1); }, raiseFlag);  // expect: assertion
}

HEDDLE_TEST("one that an exact search could follow is left to it") {
  // options: --reduction states --fact approximate
  // verdict: bounded
  // says: keeps every count is within reach
  together([] { assert(awaitCounting(70) < 70); }, raiseFlag);
}

HEDDLE_TEST("a short one is not left out") {
  // options: --reduction states --fact approximate
  together([] { assert(awaitCounting(20) < 20); }, raiseFlag);
}

HEDDLE_TEST("a way out that needs the count is no livelock") {
  // options: --reduction states --fact approximate
  // verdict: bounded
  // says: cycle with no way out
  const auto poller = [] {
    for (unsigned turn = 0; flag == 0 || turn != 99;) turn = turn == 99 ? 0 : turn + 1;
  };
  together(poller, raiseFlag);
}

HEDDLE_TEST("the fallback answers when no exact search can") {
  // verdict: bounded
  // says: counts its turns
  const auto count = [] {
    for (int round = 0; round < 8; ++round) flag.fetch_or(noise.exchange(0));
  };
  together([] { assert(awaitCounting(~0U) != ~0U); }, count, count, [&] { count(), flag = 1; });
}

HEDDLE_TEST("a count that ends its loop is kept") {
  // options: --reduction states --fact approximate --minimise-seconds 0
  const auto waiter = [] {
    for (int turn = 0; turn < 300; ++turn) {
      if (flag != 0) return;
      noise.fetch_or(0);
    }
    assert(flag == 0);  // expect: assertion
  };
  together(waiter, raiseFlag);
}

HEDDLE_TEST("a spin that was longer last time gives up in time") {
  // options: --reduction states --minimise-seconds 0
  const auto waiter = [] {
    const int trials = heddle::choose(2) == 0 ? 40 : 20;
    heddle::choose(2);
    if (!tryExactly(trials) && trials == 20) assert(flag == 0);  // expect: assertion
  };
  together(waiter, raiseFlag);
}

// gcc has no hook for a read of a constant.
[[gnu::section(".data.limit")]] extern const volatile int unseenLimit = 100;

HEDDLE_TEST("so does one whose limit has changed unseen") {
  const auto waiter = [] {
    const_cast<volatile int&>(unseenLimit) = heddle::choose(2) == 0 ? 100 : 20;
    [&]() __attribute__((noinline)) {
      for (int trial = 0; trial < unseenLimit && flag == 0;) ++trial;
    }
    ();
    noise = 1;
  };
  together(waiter, [] {});
  assert(noise == 1);
}

HEDDLE_TEST("one byte of a large block is state") {
  // options: --reduction states --disable eager-steps
  const auto marker = [] {
    std::vector<char> block(20'000, 'x');
    block[2048 * 3 + 63 * heddle::choose(3)] = 'y';
    noise = 1;
    assert(block[2048 * 3 + 126] == 'x');  // expect: assertion
  };
  together(marker, raiseFlag);
}

HEDDLE_TEST("a file that is not there leaves nothing to put back") {
  // options: --reduction states
  // says: --reduction states
  twice([] {
    ++noise, assert(open("/no such folder/absent", O_RDONLY) < 0), ++noise,
        assert(open("/no such folder/absent", O_RDONLY) < 0);
  });
}

HEDDLE_TEST("a file that another thread makes is found") {
  // options: --reduction states
  unlink("made");
  const auto looker = [] {
    const bool wasAbsent = open("made", O_RDONLY) < 0;
    ++noise;
    assert(!wasAbsent || open("made", O_RDONLY) < 0);  // expect: assertion
  };
  together(looker, [] { ++noise, close(open("made", O_WRONLY | O_CREAT, 0600)); });
}

HEDDLE_TEST("so is one that was not there in earlier runs") {
  static const std::string path = std::filesystem::absolute("late");
  together([] { ++noise, assert(open(path.c_str(), O_RDONLY) < 0); },  // expect: assertion
           [] {
             if (++noise == 1) close(open(path.c_str(), O_WRONLY | O_CREAT, 0600));
           });
}
