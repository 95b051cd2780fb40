// Tests that share a binary with calls of heddle::explore, and must behave as they would without Heddle.
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cassert>
#include <csignal>
#include <future>
#include <random>
#include <semaphore>

#include "bodies.hpp"

void expectInOtherFile(int count) { EXPECT_EQ(count, 2); }

TEST(Ordinary, TimeIsReal) {
  struct stat process {};
  ASSERT_EQ(stat("/proc/self", &process), 0);
  EXPECT_GE(std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()), process.st_mtime - 1);
  const auto before = std::chrono::steady_clock::now();
  EXPECT_FALSE(std::binary_semaphore(0).try_acquire_for(std::chrono::milliseconds(5)));
  EXPECT_GE(std::chrono::steady_clock::now() - before, std::chrono::milliseconds(5));
}

TEST(Ordinary, RandomNumbersDifferBetweenProcesses) {
  std::random_device device;
  const auto draw = [&] { return std::uint64_t{device()} << 32 | device(); };
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const pid_t child = fork();
  std::uint64_t own = draw();
  if (child == 0) _exit(write(ends[1], &own, sizeof own) == sizeof own ? 7 : 1);
  std::uint64_t other = own;
  EXPECT_EQ(read(ends[0], &other, sizeof other), 8);
  EXPECT_NE(own, other);
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), 7);
}

TEST(Ordinary, ThreadsBlockOnSockets) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  char received = 0;
  inParallel([&] { EXPECT_EQ(read(ends[0], &received, 1), 1); },
             [&] { EXPECT_EQ(write(ends[1], "x", 1), 1); });
  EXPECT_EQ(received, 'x');
}

TEST(Ordinary, AtomicsAreAtomic) {
  struct alignas(16) Pair {
    long first, second;
  };
  constexpr int kRounds = 200'000;
  std::atomic<int> counter{0};
  std::atomic<Pair> pair{{0, 0}};
  const auto add = [&] {
    for (int round = 0; round < kRounds; ++round) {
      ++counter;
      for (Pair seen = pair.load(); !pair.compare_exchange_weak(seen, {seen.first + 1, seen.second - 1});)
        continue;
    }
  };
  inParallel(add, add);
  EXPECT_EQ(counter, 2 * kRounds);
  EXPECT_EQ(pair.load().second, -2 * kRounds);
}

TEST(Ordinary, ThreadsWaitForEachOther) {
  std::binary_semaphore ping(0);
  std::atomic<int> pong{0};
  std::promise<int> last;
  std::atomic<int> initialisations{0};
  const auto once = [&] {
    static const int value = (std::this_thread::sleep_for(std::chrono::milliseconds(5)), ++initialisations);
    EXPECT_EQ(value, 1);
  };
  const auto serve = [&] {
    once();
    for (int round = 0; round < 1000; ++round) {
      ping.release();
      pong.wait(round);
    }
  };
  inParallel(serve, [&] {
    once();
    for (int round = 0; round < 1000; ++round) {
      ping.acquire();
      ++pong;
      pong.notify_one();
    }
    last.set_value_at_thread_exit(pong);
  });
  EXPECT_EQ(last.get_future().get(), 1000);
}

TEST(Ordinary, MemoryIsReusedAndCleared) {
  // In all, twice what an explored root thread may allocate.
  constexpr std::size_t kBytes = std::size_t{64} << 20;
  for (int round = 0; round < 2048; ++round) {
    const std::size_t size = round % 2 == 0 ? kBytes * 2 - 64 : 100;
    auto* bytes = static_cast<volatile char*>(std::calloc(size, 1));
    ASSERT_NE(bytes, nullptr);
    EXPECT_EQ(bytes[0] + bytes[size - 1], 0);
    bytes[0] = bytes[size - 1] = 1;
    std::free(const_cast<char*>(bytes));
  }
}

TEST(Ordinary, BlocksGrow) {
  constexpr int kCount = 1'000'000;
  int* numbers = nullptr;
  for (int count = 1; count <= kCount; ++count) {
    numbers = static_cast<int*>(std::realloc(numbers, count * sizeof(int)));
    numbers[count - 1] = count;
  }
  EXPECT_EQ(numbers[0] + numbers[kCount / 2] + numbers[kCount - 1], 2 + kCount / 2 + kCount);
  std::free(numbers);
}

TEST(OrdinaryDeathTest, Dies) {
  EXPECT_DEATH(assert(false && "as expected"), "as expected");
  EXPECT_EXIT(std::exit(3), testing::ExitedWithCode(3), "");
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::raise(SIGSEGV), testing::KilledBySignal(SIGSEGV), "");
}
