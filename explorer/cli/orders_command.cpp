#include "explorer/cli/commands.hpp"
#include "explorer/cli/progress_line.hpp"
#include "explorer/cli/script_folder.hpp"
#include "explorer/orders/advisor.hpp"

namespace heddle {
namespace {

/// The story of the test as written matters little here.
constexpr double kMinimiseSeconds = 1;

}  // namespace

void ordersCommand(const Options& options, const Launcher& launcher, const Output& output, Result& result) {
  const Stop stop(options.timeLimit);
  Pool pool(binaryOf(options), launcher);
  const std::vector<std::string> all = listTests(pool, stop);
  ScriptFolder scripts(options, all);
  for (const std::string& name : selectTests(all, options)) {
    ProgressLine progress(name);
    const CheckOptions check{{name, options.settings},
                             {options.auxiliarySearches, options.budget},
                             kMinimiseSeconds,
                             stop,
                             [](Violation& /*preliminary*/) {}};
    TestResult& test = result.tests.emplace_back(adviseOnOrders(
        pool, check,
        [&](const TestState& state, std::optional<double> estimate) { progress.update(state, estimate); }));
    progress.clear();
    for (Violation& violation : test.violations) scripts.save(name, violation);
    output.print(test, result.binary);
  }
  result.error = scripts.error();
}

}  // namespace heddle
