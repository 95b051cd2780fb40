#include "explorer/protocol/result.hpp"

#include <algorithm>

namespace heddle {

Verdict overallVerdict(const Result& result) {
  if (!result.error.empty() || result.tests.empty()) return Verdict::Error;
  Verdict worst = Verdict::Verified;
  for (const TestResult& test : result.tests) worst = std::max(worst, test.verdict);
  return worst;
}

int exitCode(const Result& result) { return exitCode(overallVerdict(result), result.requiresVerified); }

int exitCode(Verdict verdict, bool requiresVerified) {
  switch (verdict) {
    case Verdict::Verified: return 0;
    case Verdict::Bounded: return requiresVerified ? 3 : 0;
    case Verdict::Violation: return 1;
    case Verdict::Incomplete: return 3;
    case Verdict::Error: break;
  }
  return 2;
}

}  // namespace heddle
