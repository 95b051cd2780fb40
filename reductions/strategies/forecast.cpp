// Estimates the size of a search by stochastic enumeration (Rubinstein, 2013): Knuth's random descent, with
// a population of weighted plans that is thinned at each level. Rare kinds of plan, and those that open
// more of the execution again, are kept with a higher chance, since they may stand for large subtrees.
#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <tuple>

#include "reductions/graph/sequential.hpp"
#include "reductions/strategies/tree_search.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxPopulation = 1024;
/// This much of the population is split evenly among the strata.
constexpr double kEvenShare = 0.7;
constexpr std::size_t kRunsForBranchPoints = 20;

/// The length, the last decision's flags and the number of revisits: plans alike in these have like subtrees.
using Stratum = std::tuple<std::size_t, std::uint8_t, std::ptrdiff_t>;

/// A long run has too many alternatives to spell each out.
struct Weighted {
  std::shared_ptr<const Frontier> frontier;
  std::size_t index = 0;
  double weight = 1;
  Stratum stratum;

  [[nodiscard]] std::size_t length() const { return std::get<0>(stratum); }
};

void addPlans(Frontier plans, double weight, std::vector<Weighted>& all) {
  const auto frontier = std::make_shared<const Frontier>(std::move(plans));
  std::vector<std::ptrdiff_t> revisitsBefore{0};
  std::size_t index = 0;
  frontier->forEachShared([&](const Plan& plan, std::size_t shared) {
    revisitsBefore.resize(shared + 1);
    for (const Decision& decision : std::span(plan).subspan(shared))
      revisitsBefore.push_back(revisitsBefore.back() + ((decision.flags & Decision::kPinned) != 0 ? 1 : 0));
    all.push_back({frontier,
                   index++,
                   weight,
                   {plan.size(), plan.empty() ? 0 : plan.back().flags, revisitsBefore.back()}});
  });
}

/// Each plan's share of the population. The plans are sorted by stratum.
std::vector<double> sharesOf(const std::vector<Weighted>& all) {
  const auto promise = [&](const Weighted& each) {
    const auto reopened = static_cast<double>(all.back().length() - each.length());
    return std::sqrt(each.weight) * (1 + reopened) * (1 + reopened);
  };
  std::map<Stratum, double> weights;
  double promised = 0;
  for (const Weighted& each : all) {
    weights[each.stratum] += each.weight;
    promised += promise(each);
  }
  std::vector<double> shares;
  for (const Weighted& each : all) {
    shares.push_back(kEvenShare * each.weight / weights[each.stratum] / static_cast<double>(weights.size()) +
                     (1 - kEvenShare) * promise(each) / promised);
  }
  return shares;
}

/// Systematic resampling, which keeps each total in expectation.
std::vector<Weighted> thinned(std::vector<Weighted> all, std::size_t population, std::uint64_t& random) {
  if (all.size() <= population) return all;
  std::ranges::stable_sort(all, {}, &Weighted::stratum);
  const std::vector<double> shares = sharesOf(all);
  std::vector<Weighted> kept;
  double position = static_cast<double>((random = mix(random, 1)) >> 11) * 0x1p-53;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const double chance = std::min(1.0, shares[index] * static_cast<double>(population));
    if ((position += chance) < 1) continue;
    position -= 1;
    kept.emplace_back(std::move(all[index])).weight /= chance;
  }
  return kept;
}

}  // namespace

reply::Forecast TreeSearch::estimate(const request::Estimate& request) {
  reset();
  const Deadline deadline(request.seconds);
  const request::Explore scratch{.facts = request.facts};
  std::map<std::string, BranchPoint> branchPoints;
  std::vector<Weighted> roots;
  addPlans(request.work.frontier, 1, roots);
  std::uint64_t random = execution_.view().stepsTaken;
  std::size_t runs = 0;
  double weightedSum = 0;
  double populations = 0;
  Savings saved;
  double weighed = 0;
  for (std::size_t population = 8; populations == 0 || !deadline.passed();
       population = std::min(2 * population, kMaxPopulation)) {
    double executions = 0;
    std::vector<Weighted> level = roots;
    while (!level.empty() && !(populations != 0 && deadline.passed())) {
      std::vector<Weighted> next;
      for (const Weighted& each : thinned(std::move(level), deadline.passed() ? 1 : population, random)) {
        Results results = Results(execution_, scratch, true).trial(true);
        branchPoints_ = request.namesBranches && runs++ < kRunsForBranchPoints ? &branchPoints : nullptr;
        addPlans(expand(each.frontier->at(each.index), results), each.weight, next);
        executions += each.weight * static_cast<double>(results.progress.tally.executions);
        if (results.progress.tally.executions == 0) continue;
        const double weight = each.weight * static_cast<double>(population);
        weighed += weight;
        saved.bySequentialConsistency += isSequentiallyConsistent(execution_.graph()) ? 0 : weight;
        saved.byNoSpuriousEvents += execution_.graph().spuriousEvents() == 0 ? 0 : weight;
      }
      level = std::move(next);
    }
    if (!level.empty()) break;
    weightedSum += executions * static_cast<double>(population);
    populations += static_cast<double>(population);
  }
  branchPoints_ = nullptr;
  reply::Forecast result{.executions = weightedSum / populations};
  if (weighed > 0)
    result.savings = {saved.bySequentialConsistency / weighed, saved.byNoSpuriousEvents / weighed};
  for (const auto& entry : branchPoints) result.branchPoints.push_back(entry.second);
  std::ranges::stable_sort(result.branchPoints, std::greater{}, &BranchPoint::alternatives);
  return result;
}

}  // namespace heddle
