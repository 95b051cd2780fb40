#include "explorer/coordinator/check.hpp"

#include <ctime>
#include <filesystem>

#include "explorer/coordinator/balancer.hpp"
#include "explorer/coordinator/counterexample.hpp"
#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/opening.hpp"

namespace heddle {
namespace {

double processSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// A file that workers append to, from which a voided search's lines are taken back.
class Log {
 public:
  explicit Log(std::string path) : path_(std::move(path)), size_(std::filesystem::file_size(path_, none_)) {}

  void rewind() const {
    if (!none_) std::filesystem::resize_file(path_, size_);
  }

 private:
  std::string path_;
  std::error_code none_;  ///< Set if there is no path, or it names a pipe or a device.
  std::uintmax_t size_;
};

void search(Pool& pool, const Check& check, SearchState& state, Balancer& balancer) {
  if (check.stop.due()) return;
  const Log graphs(check.assignment.settings.graphsFile);
  const Log trace(check.assignment.settings.traceFile);
  const double origin = now() - state.seconds;
  state.settings = probe(pool, check.assignment, check.stop);
  while (!state.over() && !check.stop.due()) {
    if (state.begun) {
      balancer.advance();
    } else {
      graphs.rewind();
      trace.rewind();
      begin(pool, state, check.shard, check.stop);
    }
    state.seconds = now() - origin;
    check.observe(state, balancer.estimatedExecutions());
  }
  if (!state.over()) balancer.windDown();
  state.seconds = now() - origin;
}

/// Runs `action`, and keeps the first error that any action throws.
template <typename Action>
void noteError(TestResult& result, Action action) {
  try {
    action();
  } catch (const Stopped&) {
    // The state shows that the search is not over.
  } catch (const std::runtime_error& error) {
    if (result.error.empty()) result.error = error.what();
  }
}

}  // namespace

TestResult runCheck(Pool& pool, const Check& check, SearchState& state) {
  const double processSecondsBefore = processSeconds();
  TestResult result{check.assignment.test};
  // A trace is in order of seeds only if one worker writes it.
  Balancer balancer(pool, state, check.assignment.settings.traceFile.empty() ? pool.seats() : 1);
  if (!state.over()) noteError(result, [&] { search(pool, check, state, balancer); });
  balancer.abandon();

  result.settings = state.settings;
  result.tally = state.tally;
  result.workers = balancer.seatsUsed();
  if (!state.over() && result.error.empty()) {
    result.tally.limits.insert(check.stop.reason());
    result.estimatedExecutions = balancer.estimatedExecutions();
    result.branchPoints = balancer.branchPoints();
  }
  const double searchEnded = now();
  for (const Suspect& suspect : state.suspects) {
    noteError(result, [&] {
      result.violations.push_back(
          confirm(pool, {result.name, state.settings}, suspect, check.minimiseSeconds));
    });
  }
  result.seconds = state.seconds + (now() - searchEnded);
  result.coordinatorSeconds = processSeconds() - processSecondsBefore;
  return result;
}

std::vector<std::string> listTests(Pool& pool, const Stop& stop) {
  pool.assign({});
  return pool.ask<reply::Tests>(request::List(), &stop).names;
}

}  // namespace heddle
