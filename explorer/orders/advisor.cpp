#include "explorer/orders/advisor.hpp"

#include <algorithm>
#include <limits>

#include "explorer/coordinator/verdict.hpp"
#include "explorer/orders/weakening.hpp"

namespace heddle {
namespace {

using Kind = OrderAdvice::Kind;

std::set<OrderSite> sitesOf(const TestResult& test) {
  std::set<OrderSite> sites;
  for (const auto& [site, where] : test.tally.orderSites) sites.insert(site);
  return sites;
}

/// Stronger orders can put a goal out of reach, so goals are judged only once the orders are settled.
Verdict verdictWithoutGoals(TestResult test) {
  test.tally.goals.clear();
  judgeWhole(test);
  return test.verdict;
}

class Advisor {
 public:
  Advisor(Pool& pool, const CheckOptions& options, const Check::Observer& observe)
      : pool_(pool), options_(options), observe_(observe) {}

  TestResult run() {
    TestResult test = search({}, true);
    const Verdict verdict = verdictWithoutGoals(test);
    if (verdict <= Verdict::Bounded) {
      lower({}, test, OrderFloor::Relaxed);
    } else if (verdict == Verdict::Violation) {
      repair();
    }
    judgeWhole(test);
    test.orders = advice_;
    return test;
  }

 private:
  TestResult search(const OrderAssignment& assignment, bool confirms) {
    CheckOptions options = options_;
    options.assignment.settings.orders = assignment;
    options.confirms = confirms;
    TestState state;
    Check check(pool_, options, state);
    check.run(std::numeric_limits<double>::infinity(), observe_);
    ++advice_.searches;
    return check.result();
  }

  void repair() {
    const OrderAssignment strongest{.othersAreSeqCst = true};
    const TestResult test = search(strongest, false);
    const Verdict verdict = verdictWithoutGoals(test);
    if (verdict <= Verdict::Bounded) return lower(strongest, test, OrderFloor::AsWritten);
    advice_.verdict = verdict;
    if (verdict == Verdict::Violation) {
      advice_.kind = Kind::Unrepairable;
      advice_.remaining = test.violations.front().where;
      advice_.remainingKind = test.violations.front().kind;
    } else {
      advice_.remarks.assign(test.tally.limits.begin(), test.tally.limits.end());
      if (!test.error.empty()) advice_.remarks.push_back(test.error);
    }
  }

  /// No step may cost the test its `verified`.
  void lower(const OrderAssignment& start, TestResult passed, OrderFloor floor) {
    const Verdict standard = verdictWithoutGoals(passed);
    std::map<OrderSite, SourceLine> lines = passed.tally.orderSites;
    advice_.kind = floor == OrderFloor::AsWritten ? Kind::Strengthen : Kind::Weaken;
    advice_.minimal = true;
    const auto trial = [&](const OrderAssignment& assignment) -> std::optional<std::set<OrderSite>> {
      if (options_.stop.due()) return advice_.minimal = false, std::nullopt;
      TestResult test = search(assignment, false);
      const Verdict verdict = verdictWithoutGoals(test);
      advice_.minimal &= verdict <= standard || verdict == Verdict::Violation;
      if (verdict > standard) return std::nullopt;
      passed = std::move(test);
      lines.insert(passed.tally.orderSites.begin(), passed.tally.orderSites.end());
      return sitesOf(passed);
    };
    const OrderAssignment best = weaken(start, sitesOf(passed), floor, trial);
    for (const auto& [site, where] : lines) addChanges(site, where, best.at(site));
    advice_.sites = lines.size();
    conclude(std::move(passed));
  }

  void addChanges(const OrderSite& site, const SourceLine& where, Orders to) {
    const Orders from = site.written;
    if (to.order != from.order) advice_.changes.push_back({where, site.kind, false, from.order, to.order});
    if (to.onFailure != from.onFailure)
      advice_.changes.push_back({where, site.kind, true, from.onFailure, to.onFailure});
  }

  void conclude(TestResult passed) {
    judgeWhole(passed);
    advice_.verdict = passed.verdict;
    for (const auto* sentences : {&passed.tally.assumptions, &passed.tally.caveats})
      advice_.remarks.insert(advice_.remarks.end(), sentences->begin(), sentences->end());
    if (passed.violations.empty()) return;
    advice_.remaining = passed.violations.front().where;
    advice_.remainingKind = passed.violations.front().kind;
  }

  Pool& pool_;
  const CheckOptions& options_;
  const Check::Observer& observe_;
  OrderAdvice advice_;
};

}  // namespace

TestResult adviseOnOrders(Pool& pool, const CheckOptions& options, const Check::Observer& observe) {
  return Advisor(pool, options, observe).run();
}

}  // namespace heddle
