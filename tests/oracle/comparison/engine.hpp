// Runs a program on the real engine: the interpreter is started as a worker and spoken to directly.
#pragma once

#include <stdexcept>

#include "explorer/protocol/protocol.hpp"
#include "runtime/vocabulary/descriptor.hpp"
#include "tests/oracle/brute_force/state_space.hpp"

namespace oracle {

/// The engine differs from brute force, gave up, or died.
struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Search {
  Behaviour behaviour;
  std::vector<std::string> graphs;  ///< Canonical and sorted, with any repeats. Only from `logGraphs`.
  std::vector<heddle::Finding> findings;
  heddle::Facts facts;
  heddle::Tally tally;
  std::string handOver;  ///< Why the state search has not finished, if it has not.
};

Fault faultOf(heddle::ViolationKind kind, const heddle::SourceLine& where);

/// Each call starts a fresh worker, and throws `Mismatch` if that fails.
class Engine {
 public:
  explicit Engine(std::string interpreter);

  /// With a `slice`, the worker hands its frontier back after that many executions, and it is dealt anew.
  Search search(const Program& program, const heddle::Settings& settings, std::uint64_t slice = 0,
                heddle::Facts given = {});
  /// The same under `optimal`, which then completes each execution.
  Search logGraphs(const Program& program, heddle::Settings settings, std::uint64_t slice = 0);
  heddle::reply::Shrunk minimise(const Program& program, const heddle::Settings& settings,
                                 const heddle::Finding& finding, const heddle::Facts& facts);
  std::set<Fault> replay(const Program& program, const heddle::Script& script);

  /// How often each pruning has taken effect, over all searches.
  [[nodiscard]] const std::map<std::string, std::uint64_t>& pruned() const { return pruned_; }
  /// The command by which `explorer` does the latest search.
  [[nodiscard]] std::string latestCommand() const;

 private:
  /// A file in memory, which a worker inherits and appends to.
  class Log {
   public:
    Log();
    [[nodiscard]] std::string path() const;
    [[nodiscard]] int descriptor() const { return file_.get(); }
    /// Empties it.
    std::string take();

   private:
    heddle::Descriptor file_;
  };

  std::string interpreter_;
  Log graphs_;
  Log outcomes_;
  std::map<std::string, std::uint64_t> pruned_;
  Program latestProgram_;
  heddle::Settings latestSettings_;
};

}  // namespace oracle
