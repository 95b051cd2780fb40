// One test, from the probe to confirmed violations.
#pragma once

#include <functional>

#include "explorer/coordinator/balancer.hpp"

namespace heddle {

struct CheckOptions {
  Assignment assignment;
  PortfolioOptions portfolio;
  double minimiseSeconds = 0;
  Stop stop;  ///< Of the whole run.
  /// As in `Confirmation`.
  std::function<void(Violation& preliminary)> announce;
  bool confirms = true;  ///< Or else a violation has only its kind and line.
};

/// The search goes on from `state` and keeps it up to date, so it can pause while other tests use the pool.
class Check {
 public:
  /// Called several times a second, with a state that can be saved and the estimated executions in all.
  using Observer = std::function<void(const TestState& state, std::optional<double> estimate)>;

  Check(Pool& pool, CheckOptions options, TestState& state);

  /// Searches for at most `seconds`, and confirms what it has found.
  void run(double seconds, const Observer& observe);
  /// Whether another `run` would add nothing.
  [[nodiscard]] bool done() const;
  /// It has no verdict yet.
  [[nodiscard]] TestResult result() const;

 private:
  void search(const Stop& pause, const Observer& observe);
  void keepFilesToOneWorker();
  /// True if more time might have done it.
  bool closeLoops(const Stop& stop, std::size_t maxSteps);
  void deepen(const Stop& stop);
  void confirmWitnesses(const Stop& pause);
  template <typename Action>
  void noteError(Action action);
  [[nodiscard]] double budgetLeft() const;
  void addStateSearch(TestResult& result) const;
  void addAuxiliaryResults(TestResult& result) const;

  Pool& pool_;
  CheckOptions options_;
  TestState& state_;
  Balancer balancer_;
  bool hasSharedFiles_ = false;
  bool hasOneWorker_ = false;  ///< Since the test reads files that it writes.
  std::size_t confirmed_ = 0;  ///< Of the state's witnesses.
  std::vector<Violation> violations_;
  std::string error_;
  double secondsRun_ = 0;  ///< In this process, confirming included.
  double secondsConfirming_ = 0;
  double processSeconds_ = 0;
};

/// The names of the binary's tests, which are likely to be run with `settings`. Throws `CheckError` or
/// `Stopped`.
std::vector<std::string> listTests(Pool& pool, const Stop& stop, const Settings& settings = {});

}  // namespace heddle
