// Two-phase commit with three participants, over a network that drops a message, and with a crash.
// With BUG, the coordinator announces its decision without logging it, and so aborts after a restart.
#include <heddle/sim.hpp>

using namespace heddle::sim;

enum Outcome { kUndecided, kCommit, kAbort };

struct Prepare {};
struct Vote {
  bool yes;
};
struct Decision {
  Outcome outcome;
};

struct Participant : Node<Prepare, Decision> {
  void on(Prepare, Id coordinator) {
    if (disk.read<Outcome>("outcome") != kUndecided) return;
    const bool yes = chance(0.9);
    if (!yes) disk.write("outcome", kAbort);
    send(coordinator, Vote{yes});
  }

  void on(Decision decision) { disk.write("outcome", decision.outcome); }
};

struct Coordinator : Node<Vote> {
  Outcome outcome = disk.read<Outcome>("outcome");
  std::size_t yeses = 0;
  Timer timeout = {};

  void start() {
    if (outcome != kUndecided) return broadcast(Decision{outcome});
    if (disk.read("began", false)) return decide(kAbort);
    disk.write("began", true);
    broadcast(Prepare{});
    timeout = after(1s, [this] { decide(kAbort); });
  }

  void on(Vote vote) {
    if (outcome != kUndecided) return;
    if (!vote.yes) return decide(kAbort);
    if (++yeses == peers().size()) decide(kCommit);
  }

  void decide(Outcome decided) {
    cancel(timeout);
    outcome = decided;
#ifndef BUG
    disk.write("outcome", outcome);
#endif
    broadcast(Decision{outcome});
  }
};

int main() {
  Cluster cluster({.mode = Mode::Exhaustive, .budget = {.drops = 1, .crashes = 1}});
  cluster.add<Coordinator>("coordinator");
  const auto participants = cluster.addMany<Participant>("p", 3);
  const auto count = [&](Outcome outcome) {
    int found = 0;
    for (Id participant : participants)
      found += cluster.disk(participant).read<Outcome>("outcome") == outcome;
    return found;
  };

  HEDDLE_ALWAYS(count(kCommit) == 0 || count(kAbort) == 0);
  cluster.run();
  HEDDLE_SOMETIMES(count(kCommit) == 3);
}
