#include "explorer/reports/terminal/digest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "explorer/reports/terminal/advice.hpp"
#include "explorer/reports/terminal/order_wording.hpp"
#include "explorer/reports/terminal/sources.hpp"
#include "explorer/reports/terminal/wording.hpp"

namespace heddle {
namespace {

constexpr std::size_t kBranchPointsShown = 5;

bool isUnfinished(const TestResult& test) {
  return test.verdict == Verdict::Incomplete || (test.verdict == Verdict::Bounded && test.spentBudget);
}

Table branchTable(const TestResult& test, Sources& sources) {
  Table table{"What branches most:"};
  // One row for each choice, at the line that has most of it.
  std::vector<BranchPoint> choices;
  double total = 0;
  for (const BranchPoint& point : test.branchPoints) {
    total += static_cast<double>(point.alternatives);
    const auto known = std::ranges::find(choices, point.choice, &BranchPoint::choice);
    if (known == choices.end() || point.choice.empty()) {
      choices.push_back(point);
    } else {
      known->alternatives += point.alternatives;
    }
  }
  std::ranges::stable_sort(choices, std::greater{}, &BranchPoint::alternatives);
  for (const BranchPoint& point : choices) {
    if (total == 0 || table.rows.size() == kBranchPointsShown) break;
    const std::string where = point.where.file.empty() ? "(no source line)" : place(point.where);
    table.rows.push_back({{fmt::format("{:>3.0f}%", 100 * static_cast<double>(point.alternatives) / total),
                           point.choice.empty() ? where : point.choice + " at " + where},
                          std::string(sources.text(point.where))});
  }
  return table;
}

Table helpTable(const TestResult& test) {
  Table table{"What would help:"};
  for (const auto& [option, effect] : adviceFor(test))
    table.rows.push_back({{std::string(option), std::string(effect)}});
  return table;
}

Table orderTable(const TestResult& test, const OrderAdvice& advice, Sources& sources) {
  Table table{orderHeadline(advice), {}, orderRemarks(test, advice)};
  for (const OrderChange& change : advice.changes) {
    table.rows.push_back({{place(change.where), operationName(change), orderTransition(change)},
                          std::string(sources.text(change.where))});
  }
  return table;
}

}  // namespace

std::vector<std::string> remarksOn(const TestResult& test) {
  if (test.verdict == Verdict::Error) return {};
  std::vector<std::string> remarks = qualifications(test.tally);
  remarks.insert(remarks.begin(), "under " + coverage(test.settings));
  if (!test.handOver.empty()) remarks.push_back(test.handOver);
  if (test.tally.dropped > 0)
    remarks.push_back(fmt::format("assume() dropped {}.", counted(test.tally.dropped, "execution")));
  const auto done = static_cast<double>(test.tally.executions);
  if (const double all = test.estimatedExecutions.value_or(0); isUnfinished(test) && all > done) {
    remarks.push_back(fmt::format("That is about {:.2g}% of an estimated {:.2g} executions.",
                                  std::min(99.0, 100 * done / all), all));
  }
  return remarks;
}

std::vector<Table> tablesOn(const TestResult& test) {
  std::vector<Table> tables;
  Sources sources;
  if (isUnfinished(test) && (test.estimatedExecutions || !test.branchPoints.empty())) {
    tables = {branchTable(test, sources), helpTable(test)};
    std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  }
  if (test.orders && test.verdict != Verdict::Error)
    tables.push_back(orderTable(test, *test.orders, sources));
  return tables;
}

}  // namespace heddle
