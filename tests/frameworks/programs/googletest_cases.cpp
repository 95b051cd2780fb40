// The suite Fails must fail, at the line marked with each test's name. The framework's header comes first.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <condition_variable>
#include <heddle/heddle.hpp>
#include <map>
#include <memory>
#include <shared_mutex>

#include "bodies.hpp"

void expectInOtherFile(int count);

namespace {

std::string kindOf(const heddle::Exploration& result) {
  return result.violations.empty() ? result.report : result.violations[0].kind;
}

}  // namespace

TEST(Fails, Expect) {
  EXPECT_TRUE(heddle::explore([] {
    SCOPED_TRACE("after two threads");
    EXPECT_EQ(countCarelessly(), 2) << "an update is lost";  // Expect
  }));
}

TEST(Fails, Assert) {
  ASSERT_TRUE(heddle::explore([] { peekAtFlag([](bool set) { ASSERT_FALSE(set); }); }));  // Assert
}

TEST(Explore, SeesChecksInFileWithoutHeddle) {
  const heddle::Exploration result = heddle::explore([] { expectInOtherFile(countCarelessly()); });
  ASSERT_EQ(kindOf(result), "assertion");
  EXPECT_EQ(result.violations[0].file, "ordinary_tests.cpp");
}

TEST(Explore, PassingChecksDoNotRace) {
  const heddle::Exploration result = heddle::explore([] {
    std::atomic<int> counter{0};
    const auto add = [&] {
      SCOPED_TRACE("a message that is too long for a small string");
      EXPECT_LT(counter.fetch_add(1), 2);
      SUCCEED();
    };
    inParallel(add, add);
  });
  EXPECT_TRUE(result);
  EXPECT_EQ(result.executions, 2U);
}

TEST(Explore, EachExecutionStartsFromCapturedState) {
  static thread_local std::string own = "short";
  int onStack = 0;
  std::map<int, std::string> onHeap = {{1, std::string(100, 'a')}};
  auto* mapped =
      static_cast<int*>(mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  own += "!";
  const heddle::Exploration result = heddle::explore([&] {
    const int choice = heddle::choose(5);
    onHeap[2 + choice] = std::move(onHeap.extract(1).mapped());
    own += "?";
    EXPECT_EQ(++onStack, 1);
    EXPECT_EQ(++mapped[1500], 1);
    EXPECT_EQ(onHeap.size(), 1U);
    EXPECT_EQ(own, "short!?");
  });
  EXPECT_TRUE(result);
  EXPECT_EQ(result.executions, 5U);
  EXPECT_EQ(onStack, 0);
  EXPECT_EQ(onHeap.count(1), 1U);
}

TEST(Explore, CapturedMemoryIsChecked) {
  int shared = 0;
  const heddle::Exploration race =
      heddle::explore([&] { inParallel([&] { shared = 1; }, [&] { shared = 2; }); });
  ASSERT_EQ(kindOf(race), "data-race");
  EXPECT_NE(race.violations[0].message.find("shared"), std::string::npos) << race;

  auto owner = std::make_unique<std::atomic<int>>(0);
  std::atomic<int>* borrowed = owner.get();
  EXPECT_EQ(kindOf(heddle::explore([&] { inParallel([&] { ++*borrowed; }, [&] { owner.reset(); }); })),
            "use-after-free");
  EXPECT_EQ(kindOf(heddle::explore([&] {
              owner = std::make_unique<std::atomic<int>>(1);
              ++*owner.release();
            })),
            "leak");
}

TEST(Explore, LocksMayHaveBeenUsedBefore) {
  std::shared_mutex table;
  std::mutex mutex;
  std::condition_variable changed;
  pthread_spinlock_t spin = 0;
  pthread_spin_init(&spin, 0);
  bool ready = false;
  const auto use = [&] {
    ready = false;
    const auto wait = [&] {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return ready; });
    };
    inParallel(wait, [&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      const std::scoped_lock lock(table, mutex);
      ready = true;
      changed.notify_one();
    });
    pthread_spin_lock(&spin);
    pthread_spin_unlock(&spin);
  };
  use();
  EXPECT_TRUE(heddle::explore(use));
}

TEST(Explore, TakesOptions) {
  const auto passMessage = [] {
    std::atomic<int> data{0};
    std::atomic<int> flag{0};
    const auto send = [&] {
      data.store(1, std::memory_order_relaxed);
      flag.store(1, std::memory_order_relaxed);
    };
    inParallel(send, [&] {
      const int seen = flag.load(std::memory_order_relaxed);
      EXPECT_LE(seen, data.load(std::memory_order_relaxed));
    });
  };
  EXPECT_EQ(heddle::explore(passMessage).verdict, "violation");
  EXPECT_EQ(heddle::explore(passMessage, {"--model=sc", "--workers=3"}).verdict, "verified");
  EXPECT_EQ(heddle::explore(passMessage, {"--model=sc", "--preemptions=1"}).verdict, "bounded");
  const heddle::Exploration cut = heddle::explore(passMessage, {"--max-steps=2"});
  EXPECT_EQ(cut.verdict, "incomplete");
  EXPECT_FALSE(cut);
  const heddle::Exploration wrong = heddle::explore(passMessage, {"--model=arm"});
  EXPECT_EQ(wrong.verdict, "error");
  EXPECT_NE(wrong.report.find("arm"), std::string::npos);
}

TEST(Explore, OtherViolationsLeaveTheCaseRunning) {
  EXPECT_EQ(kindOf(heddle::explore([] { peekAtFlag([](bool set) { set ? std::abort() : void(); }); })),
            "crash");
  EXPECT_EQ(kindOf(heddle::explore([] { throw std::runtime_error("escapes"); })), "exception");
  EXPECT_EQ(kindOf(heddle::explore([] { std::atomic<int>(0).wait(0); })), "deadlock");
}

TEST(Explore, GoalsBelongToTheirCall) {
  EXPECT_EQ(kindOf(heddle::explore([] { HEDDLE_SOMETIMES(countCarelessly() == 3); })), "unreached");
  EXPECT_TRUE(heddle::explore([] { HEDDLE_SOMETIMES(countCarelessly() == 1); }));
}

TEST(Explore, MisuseIsAnError) {
  EXPECT_EQ(heddle::explore([] { GTEST_SKIP(); }).verdict, "error");
  EXPECT_EQ(heddle::explore([] { static_cast<void>(heddle::explore([] {})); }).verdict, "error");
  std::thread([] { EXPECT_EQ(heddle::explore([] {}).verdict, "error"); }).join();
}

HEDDLE_TEST("failed check") { EXPECT_EQ(countCarelessly(), 2); }
HEDDLE_TEST("goal never evaluated") {
  if (countCarelessly() == 3) HEDDLE_SOMETIMES(true);
}
HEDDLE_TEST("no goal") {}
