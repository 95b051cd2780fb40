// Every consistent partial execution of a program, found by trying every thread, source and placement.
#pragma once

#include <compare>
#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/oracle/brute_force/execution.hpp"
#include "tests/oracle/program/program.hpp"

namespace oracle {

inline constexpr int kMaxThreads = 8;

/// Where a thread may lose its turn.
enum class Switching : std::uint8_t {
  AtAccesses,      ///< Before atomics and blocking operations, which is enough for graphs and outcomes.
  AtSwitchPoints,  ///< Wherever the manual puts one, so that each state and each schedule is seen.
  AtPlainToo,      ///< As `AtAccesses`, and before plain accesses, which then do not race.
  Explicit,        ///< At `switchContext()`, on blocking and on ending. Nothing races.
};

struct Rules {
  Memory memory = Memory::Sc;
  Switching switching = Switching::AtAccesses;
  int spurious = 0;
};

/// A violation. Only assertions and rules have a line.
struct Fault {
  std::string kind;
  std::uint32_t line = 0;

  auto operator<=>(const Fault&) const = default;
};

/// What a search of a program shows.
struct Behaviour {
  std::set<Fault> faults;
  std::set<std::uint64_t> outcomes;  ///< The root's histories at its end.
  std::set<Fault> aftermath;  ///< Those faults that never occur without a failed assertion of another line.
};

struct Edge {
  std::uint32_t target = 0;
  std::uint8_t thread = 0;
  bool stale = false;   ///< Reads a write that is not the newest.
  bool behind = false;  ///< Places a store before an existing one.
  bool spurious = false;
  bool timesOut = false;
};

struct Node {
  std::vector<Edge> edges;
  std::vector<Fault> faults;
  std::optional<std::uint64_t> outcome;
  std::uint8_t runnable = 0;  ///< A bit for each thread that is neither blocked nor over.
  std::uint8_t waiting = 0;   ///< And for each that is in a wait which it could leave.
};

struct StateSpace {
  std::vector<Node> nodes;  ///< From the empty execution; each edge leads to a later node.
  Behaviour behaviour;
  std::set<std::string> graphs;  ///< The complete executions, as by `canonicalGraph`.
  /// How many states hold each set of values, written as a rule's pattern.
  std::map<std::uint64_t, std::size_t> memories;
  std::map<std::size_t, std::set<std::uint64_t>> histories;  ///< At the end of each body.
};

/// The program does not lend itself to a comparison: it is too large, or races where none is wanted.
struct Unsuitable : std::exception {};

bool matches(std::uint64_t memory, std::uint64_t pattern);

Behaviour behaviourOf(const std::vector<Node>& nodes);

/// The program must have its epilogues. Throws `Unsuitable` if it has too many states.
StateSpace enumerate(const Program& program, const Rules& rules);

}  // namespace oracle
