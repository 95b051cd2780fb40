// Timed runs of known length, for benchmark.py.
#include <cassert>
#include <heddle/sim.hpp>
#include <map>

using namespace heddle::sim;

struct Append {
  long term;
  long index;
};
struct Appended {
  long index;
};

// Each node replicates a counter to a random peer, who stores it and answers.
struct Replica : Node<Append, Appended> {
  long term = 1, sent = 0, acknowledged = 0, steps = 0;
  std::vector<Id> others = {};
  std::map<Id, long> latest = {};

  void start() {
    others = peers();
    every({5ms, 15ms}, [this] {
      ++steps;
      send(pick(others), Append{term, ++sent});
    });
  }
  void on(Append append, Id from) {
    ++steps;
    if (append.index > latest[from]) disk.write("index", latest[from] = append.index);
    send(from, Appended{append.index});
  }
  void on(Appended appended) {
    ++steps;
    acknowledged = std::max(acknowledged, appended.index);
  }
};

// Five nodes take three steps for each tick, 1500 a second in all.
void replicate(bool withRule) {
  Cluster cluster({.stop = 100s});
  cluster.addMany<Replica>("r", 5);
  const auto isSane = [&] {
    for (const Replica& replica : cluster.running<Replica>()) {
      if (replica.acknowledged > replica.sent) return false;
    }
    return true;
  };
  if (withRule) {
    HEDDLE_ALWAYS(isSane());
    cluster.run();
  } else {
    cluster.run();
  }
  long steps = 0;
  for (const Replica& replica : cluster.running<Replica>()) steps += replica.steps;
  assert(steps >= 149'000 && steps <= 151'000);
}

HEDDLE_TEST("no rule") { replicate(false); }
HEDDLE_TEST("a rule over all nodes") { replicate(true); }
