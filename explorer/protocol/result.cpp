#include "explorer/protocol/result.hpp"

#include <algorithm>

namespace heddle {

void Tally::merge(const Tally& other) {
  // A simulation counts traces without running them, so the sums saturate rather than wrap.
  executions += std::min(other.executions, ~executions);
  blocked += std::min(other.blocked, ~blocked);
  dropped += std::min(other.dropped, ~dropped);
  states += other.states;
  for (const auto& [key, goal] : other.goals) goals.try_emplace(key, goal).first->second.met |= goal.met;
  assumptions.insert(other.assumptions.begin(), other.assumptions.end());
  caveats.insert(other.caveats.begin(), other.caveats.end());
  limits.insert(other.limits.begin(), other.limits.end());
}

Verdict overallVerdict(const Result& result) {
  if (!result.error.empty() || result.tests.empty()) return Verdict::Error;
  Verdict worst = Verdict::Verified;
  for (const TestResult& test : result.tests) worst = std::max(worst, test.verdict);
  return worst;
}

int exitCode(Verdict verdict) {
  switch (verdict) {
    case Verdict::Verified:
    case Verdict::Bounded: return 0;
    case Verdict::Violation: return 1;
    case Verdict::Incomplete: return 3;
    case Verdict::Error: break;
  }
  return 2;
}

}  // namespace heddle
