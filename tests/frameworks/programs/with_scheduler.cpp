// A hand-written schedule and calls of heddle::explore in one program, with no framework.
#include <DeterministicConcurrency>
#include <cassert>
#include <heddle/heddle.hpp>
#include <iostream>

#include "bodies.hpp"

using namespace DeterministicConcurrency;

int countInTurns(bool steered) {
  std::atomic<int> counter{0};
  const auto add = [&](thread_context* context) {
    const int seen = counter;
    context->switchContext();
    counter = seen + 1;
  };
  auto sch = make_UserControlledScheduler(std::tuple{add}, std::tuple{add});
  if (steered) sch.switchContextTo(0, 1, 0, 1);
  sch.joinAll();
  return counter;
}

int main() {
  const int least = 1;
  const heddle::Exploration passing = heddle::explore([&] { assert(countInTurns(false) >= least); });
  const heddle::Exploration failing =
      heddle::explore([] { assert(countInTurns(false) == 2); });  // second call
  std::cout << passing.verdict << ' ' << failing.verdict << ' ' << countInTurns(true) << '\n';
}
