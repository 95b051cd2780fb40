#include "explorer/reports/terminal/order_wording.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "explorer/protocol/names.hpp"
#include "explorer/reports/terminal/wording.hpp"

namespace heddle {
namespace {

using Kind = OrderAdvice::Kind;

std::string remainingViolation(const OrderAdvice& advice) {
  const std::string where = place(advice.remaining);
  return fmt::format("{}{}{}", name(advice.remainingKind), where.empty() ? "" : " at ", where);
}

std::string verdictUnderChanges(const OrderAdvice& advice) {
  if (advice.verdict == Verdict::Verified) return "verified";
  if (advice.verdict == Verdict::Bounded) return "bounded: no violation in the schedules that were run";
  return "nothing breaks, but a goal is " + remainingViolation(advice);
}

}  // namespace

std::string operationName(const OrderChange& change) {
  return std::string(name(change.kind)) + (change.onFailure ? " failure" : "");
}

std::string orderTransition(const OrderChange& change) {
  const bool removesFence = change.kind == AtomicKind::Fence && change.to == Order::Relaxed;
  return fmt::format("{} -> {}{}", name(change.from), name(change.to), removesFence ? " (no fence)" : "");
}

std::string orderHeadline(const OrderAdvice& advice) {
  switch (advice.kind) {
    case Kind::Strengthen: return "Stronger orders repair it:";
    case Kind::Unrepairable: return "No memory orders repair it.";
    case Kind::Undecided: return "There is no advice on orders, because a search did not finish.";
    case Kind::Weaken: break;
  }
  if (advice.sites == 0) return "The test's own source runs no atomic operation or fence.";
  if (!advice.changes.empty()) return "These orders are stronger than this test needs:";
  return advice.minimal ? "No order can be weakened." : "No order was shown to be too strong.";
}

std::vector<std::string> orderRemarks(const TestResult& test, const OrderAdvice& advice) {
  std::vector<std::string> remarks;
  if (advice.kind == Kind::Unrepairable)
    remarks.push_back(fmt::format("With seq_cst all through its own source it still fails: {}.",
                                  remainingViolation(advice)));
  if (!advice.changes.empty())
    remarks.push_back(fmt::format("With all of these changes: {}.", verdictUnderChanges(advice)));
  const std::vector<std::string> said = qualifications(test.tally);
  std::ranges::copy_if(advice.remarks, std::back_inserter(remarks),
                       [&](const std::string& remark) { return std::ranges::count(said, remark) == 0; });
  if (advice.sites == 0) return remarks;
  const std::string effort = fmt::format("{}, {} {}", counted(advice.sites, "site"), advice.searches,
                                         advice.searches == 1 ? "search" : "searches");
  if (!advice.minimal) {
    remarks.push_back(
        fmt::format("Weaker orders may do: some searches reached no firm verdict ({}).", effort));
  } else if (!advice.changes.empty()) {
    remarks.push_back(fmt::format("None can be weakened further ({}).", effort));
  }
  if (advice.kind == Kind::Weaken && !advice.changes.empty()) {
    remarks.push_back(
        fmt::format("This holds for this test and --model {} only: other callers may need more.",
                    name(test.settings.model)));
  }
  return remarks;
}

}  // namespace heddle
