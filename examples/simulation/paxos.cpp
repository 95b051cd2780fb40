// Single-decree Paxos with three acceptors and two proposers, any one of which may crash and restart.
// With BUG, an acceptor keeps its promise only in memory.
#include <heddle/sim.hpp>

using namespace heddle::sim;

constexpr int kQuorum = 2;

struct Proposal {
  int ballot = 0;
  int value = 0;
};
struct Prepare {
  int ballot;
};
struct Promise {
  int ballot;
  Proposal accepted;
};
struct Accept {
  Proposal proposal;
};
struct Accepted {
  int ballot;
};

struct Acceptor : Node<Prepare, Accept> {
  int promised = disk.read("promised", 0);

  void on(Prepare prepare, Id proposer) {
    if (prepare.ballot <= promised) return;
    promise(prepare.ballot);
    send(proposer, Promise{promised, disk.read<Proposal>("accepted")});
  }

  void on(Accept accept, Id proposer) {
    if (accept.proposal.ballot < promised) return;
    promise(accept.proposal.ballot);
    disk.write("accepted", accept.proposal);
    send(proposer, Accepted{promised});
  }

  void promise(int ballot) {
    promised = ballot;
#ifndef BUG
    disk.write("promised", promised);
#endif
  }
};

// Each proposer has one ballot, and does not use it again after a restart.
struct Proposer : Node<Promise, Accepted> {
  int ballot;
  int value;
  int highest = 0, promises = 0, accepts = 0;
  bool leads = false;

  void start() {
    if (disk.read("proposed", false)) return;
    disk.write("proposed", leads = true);
    broadcast(Prepare{ballot});
  }

  void on(Promise promise) {
    if (!leads || promises == kQuorum) return;
    if (promise.accepted.ballot > highest) {
      highest = promise.accepted.ballot;
      value = promise.accepted.value;
    }
    if (++promises == kQuorum) broadcast(Accept{{ballot, value}});
  }

  void on(Accepted) {
    if (leads && ++accepts == kQuorum) disk.write("chosen", value);
  }
};

int main() {
  Cluster cluster({.mode = Mode::Exhaustive, .budget = {.crashes = 1}});
  cluster.addMany<Acceptor>("a", 3);
  Disk first = cluster.disk(cluster.add<Proposer>("p1", 1, 10));
  Disk second = cluster.disk(cluster.add<Proposer>("p2", 2, 20));

  auto agreement = heddle::always("one value is chosen", [&] {
    const int one = first.read("chosen", 0), other = second.read("chosen", 0);
    return one == 0 || other == 0 || one == other;
  });
  cluster.run();
  HEDDLE_SOMETIMES(second.read("chosen", 0) == 10);
  HEDDLE_SOMETIMES(second.read("chosen", 0) == 20);
}
