// The structures that share their parts, against plain arrays.
#include <algorithm>
#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <vector>

#include "reductions/graph/clock_tries.hpp"
#include "reductions/graph/ended_threads.hpp"
#include "reductions/graph/plan.hpp"

namespace heddle {
namespace {

TEST_CASE("sparse clocks hold what maps would, and never change once made") {
  std::mt19937 random(1);
  std::vector<ThreadId> threads{ClockNode::kMaxThreads - 1};
  for (int count = 0; count < 40; ++count)
    threads.push_back(VectorClock::kDenseThreads + random() % (count % 2 == 0 ? 40 : 60'000));

  ClockTries tries;
  std::vector<std::pair<SparseClock, std::map<ThreadId, EventId>>> clocks(1);
  const auto recent = [&] {
    return clocks[clocks.size() - 1 - random() % std::min<std::size_t>(clocks.size(), 30)];
  };
  for (EventId event = 1; event < 2000; ++event) {
    auto [clock, expected] = recent();
    if (random() % 2 == 0) {
      const ThreadId thread = threads[random() % threads.size()];
      tries.advance(clock, thread, expected[thread] = event);
    } else {
      const auto [other, entries] = recent();
      tries.join(clock, other);
      for (const auto& [thread, latest] : entries) expected[thread] = std::max(expected[thread], latest);
    }
    clocks.emplace_back(clock, expected);
  }
  for (auto& made : clocks)
    REQUIRE(std::ranges::all_of(threads,
                                [&](ThreadId thread) { return made.first[thread] == made.second[thread]; }));
}

TEST_CASE("a copy of the tries keeps its clocks when the original is cut back") {
  ClockTries tries;
  const auto joined = [&](ThreadId thread, EventId event) {
    SparseClock clock{};
    tries.join(clock, {nullptr, thread, event});
    return clock;
  };
  const SparseClock kept = joined(100, 7);
  const ClockTries copy = tries;
  tries.truncate(0);
  CHECK(joined(100, 9)[100] == 9);
  CHECK(kept[100] == 7);
}

TEST_CASE("starting and joining a thread takes one path of nodes") {
  constexpr ThreadId kThreads = 10'000;
  ClockTries tries;
  SparseClock root{};
  for (ThreadId thread = VectorClock::kDenseThreads; thread < kThreads; ++thread) {
    SparseClock child = root;
    tries.advance(child, thread, thread);
    tries.join(root, child);
  }
  CHECK(root[kThreads / 2] == kThreads / 2);
  CHECK(tries.size() <= kThreads * (ClockNode::kHeight + 1));
}

TEST_CASE("exactly the runs of ended threads are passed over") {
  constexpr ThreadId kThreads = 60;
  std::mt19937 random(4);
  EndedThreads ended;
  std::vector<ThreadId> order;
  const auto hasEnded = [&](ThreadId thread) { return std::ranges::count(order, thread) != 0; };
  for (int round = 0; round < 2000; ++round) {
    if (const ThreadId thread = 1 + random() % kThreads; !hasEnded(thread)) {
      ended.push(order.emplace_back(thread));
    } else {
      ended.pop(order.back());
      order.pop_back();
    }
    std::vector<ThreadId> visited;
    std::vector<ThreadId> expected;
    for (ThreadId thread = 0; thread <= kThreads; thread = ended.next(thread)) visited.push_back(thread);
    for (ThreadId thread = 0; thread <= kThreads; ++thread) {
      // The first of a run of later ones has its tag.
      if (!hasEnded(thread) || thread == 32 || (thread > 32 && !hasEnded(thread - 1)))
        expected.push_back(thread);
    }
    REQUIRE(visited == expected);
  }
}

TEST_CASE("a frontier gives back its plans, whole or dealt") {
  std::mt19937 random(2);
  std::vector<Plan> plans;
  Frontier frontier;
  Plan plan;
  for (int count = 0; count < 200; ++count) {
    plan.resize(plan.size() - random() % std::min<std::size_t>(plan.size() + 1, 8));
    const std::size_t kept = plan.size();
    for (unsigned more = random() % 9; more > 0; --more)
      plan.push_back({static_cast<ThreadId>(random() % 2)});
    frontier.add(plans.emplace_back(plan), kept);
  }
  const std::vector<Frontier> hands = frontier.deal(3);
  Frontier copy;
  copy.append(frontier);
  for (std::size_t index = 0; index < plans.size(); ++index) {
    REQUIRE(copy.at(index) == plans[index]);
    REQUIRE(hands[index % 3].at(index / 3) == plans[index]);
  }
}

}  // namespace
}  // namespace heddle
