#include "explorer/coordinator/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/verdict.hpp"

namespace heddle {
namespace {

using Reports = std::vector<std::pair<std::string, ShardReport>>;

std::vector<std::uint32_t> missingShards(const Reports& reports) {
  const auto& [firstPath, first] = reports.front();
  std::map<std::uint32_t, std::string> present;
  for (const auto& [path, report] : reports) {
    if (const std::string_view what = difference(report.identity, first.identity); !what.empty()) {
      throw CheckError(fmt::format("{} comes from a run with {} than {}", path, what, firstPath));
    }
    if (const auto [earlier, added] = present.emplace(report.shard, path); !added) {
      throw CheckError(fmt::format("{} and {} are both shard {}", earlier->second, path, report.shard));
    }
  }
  std::vector<std::uint32_t> missing;
  for (std::uint32_t shard = 1; shard <= first.identity.shards; ++shard) {
    if (!present.contains(shard)) missing.push_back(shard);
  }
  return missing;
}

void add(TestResult& whole, const TestResult& part, std::uint32_t shard) {
  whole.tally.merge(part.tally);
  whole.seconds += part.seconds;
  whole.coordinatorSeconds += part.coordinatorSeconds;
  whole.workers += part.workers;
  whole.samples += part.samples;
  whole.spentBudget = std::max(whole.spentBudget, part.spentBudget);
  if (whole.error.empty() && !part.error.empty())
    whole.error = fmt::format("shard {}: {}", shard, part.error);
  for (const Violation& violation : part.violations) {
    const auto matches = [&](const Violation& known) { return sameViolation(known, violation); };
    if (std::ranges::none_of(whole.violations, matches)) whole.violations.push_back(violation);
  }
}

TestResult mergeTest(const Reports& reports, std::size_t index) {
  const TestResult& first = reports.front().second.tests.at(index).result;
  TestResult whole{first.name, Verdict::Error, first.settings};
  std::set<std::uint64_t> divisions;
  std::set<Facts> factSets;
  Facts allFacts;
  for (const auto& [path, report] : reports) {
    const ShardTest& part = report.tests.at(index);
    add(whole, part.result, report.shard);
    if (!part.division) continue;
    divisions.insert(*part.division);
    factSets.insert(part.facts);
    allFacts.insert(part.facts.begin(), part.facts.end());
  }
  if (factSets.size() > 1) {
    whole.tally.limits.insert(
        fmt::format("Some shards learnt facts about the test that others lacked. Run them all again with: "
                    "--fact '{}'",
                    fmt::join(allFacts, "' --fact '")));
  } else if (divisions.size() > 1 && whole.error.empty()) {
    whole.error =
        "the shards divided the search differently, so the test is not deterministic across machines";
  }
  return whole;
}

}  // namespace

Result mergeShards(const Reports& reports) {
  const std::vector<std::uint32_t> missing = missingShards(reports);
  const ShardReport& first = reports.front().second;
  Result result{first.binary};
  for (std::size_t index = 0; index < first.tests.size(); ++index) {
    TestResult& test = result.tests.emplace_back(mergeTest(reports, index));
    if (!missing.empty()) {
      test.tally.limits.insert(fmt::format("Of {} shards, these are missing: {}.", first.identity.shards,
                                           fmt::join(missing, ", ")));
    }
    judgeWhole(test);
  }
  return result;
}

}  // namespace heddle
