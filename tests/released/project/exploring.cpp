// Uses <heddle/explore.hpp> as release 0.1.0 had it. Add to it, but change nothing.
#include <cassert>
#include <heddle/explore.hpp>
#include <thread>

#include "counter.hpp"

int main() {
  const auto loseAnUpdate = [] {
    Counter counter;
    std::thread other([&] { counter.incrementCarelessly(); });
    counter.incrementCarelessly();
    other.join();
    assert(counter.value == 2);
  };
  const heddle::Exploration found = heddle::explore(loseAnUpdate, {"--model", "sc"});
  assert(!found && found.verdict == "violation" && found.executions > 0 && !found.report.empty());
  const heddle::Exploration::Violation& violation = found.violations.at(0);
  assert(violation.kind == "assertion" && violation.message == "counter.value == 2" && violation.line == 14);
  assert(violation.file.ends_with("exploring.cpp") && violation.script.ends_with(".script"));
  assert(heddle::explore([] {}));
}
