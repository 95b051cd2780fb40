// A scheduler that is built before main and used by a test framework's case.
#include <gtest/gtest.h>

#include <DeterministicConcurrency>

using namespace DeterministicConcurrency;

std::string order;

void appendTwo(thread_context* context, char first, char second) {
  order += first;
  context->switchContext();
  order += second;
}

auto sch = make_UserControlledScheduler(std::tuple{&appendTwo, 'b', 'c'}, std::tuple{&appendTwo, 'a', 'd'});

TEST(Scheduler, FollowsItsSchedule) {
  sch.switchContextTo(1, 0, 0, 1);
  sch.joinAll();
  EXPECT_EQ(order, "abcd");
}

TEST(Scheduler, IsNotNeeded) { SUCCEED(); }
