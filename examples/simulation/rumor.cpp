// Six nodes gossip. Each believes the first rumor it hears, and tells its peers until they acknowledge.
#include <cassert>
#include <heddle/sim.hpp>
#include <set>
#include <string>

using namespace heddle::sim;

struct Rumor {
  std::string text;
};
struct Ack {};

struct Gossip : Node<Rumor, Ack> {
  std::string rumor = disk.read("rumor", "");
  std::set<Id> unconfirmed = disk.read<std::set<Id>>("unconfirmed");

  void start() {
    every({200ms, 600ms}, [this] {
      if (!unconfirmed.empty()) tell(pick(unconfirmed), 3);
    });
  }

  void on(const Rumor& heard, Id from) {
    if (rumor.empty()) {
      disk.write("rumor", rumor = heard.text);
      for (Id peer : peers()) unconfirmed.insert(peer);
    }
    confirm(from);
    if (from != Id()) send(from, Ack{});
  }

  void on(Ack, Id from) { confirm(from); }

  void tell(Id peer, int tries) {
    if (tries == 0 || !unconfirmed.contains(peer)) return;
    send(peer, Rumor{rumor});
    after(300ms, [this, peer, tries] { tell(peer, tries - 1); });
  }

  void confirm(Id peer) {
    unconfirmed.erase(peer);
    disk.write("unconfirmed", unconfirmed);
  }
};

// What every test starts from.
struct Village : Cluster {
  std::vector<Handle<Gossip>> n = addMany<Gossip>("n", 6);

  Village() : Cluster({.stop = 10s}) {
    inject(n[0], Rumor{"the king is dead"});
    dropNext<Rumor>(n[0], n[1]);
    at(300ms, [this] { partition({{n[0], n[1], n[2]}, {n[3], n[4], n[5]}}); });
    at(3s, [this] { heal(); });
  }

  void crashTheLastThree() {
    for (int index : {3, 4, 5}) at(1s, [this, index] { crash(n[index]); });
  }

  std::size_t down() const { return nodes().size() - running().size(); }

  bool agree() const {
    std::set<std::string> known;
    for (const Gossip& node : running<Gossip>()) {
      if (!node.rumor.empty()) known.insert(node.rumor);
    }
    return known.size() <= 1;
  }

  bool allRunningKnow() const {
    for (const Gossip& node : running<Gossip>()) {
      if (node.rumor != "the king is dead") return false;
    }
    return true;
  }
};

HEDDLE_TEST("one rumor") {
  Village village;
  auto agree = heddle::always("Agree", [&] { return village.agree(); });
  village.run();
  assert(village.allRunningKnow());
}

HEDDLE_TEST("split") {
  Village village;
  auto agree = heddle::always("Agree", [&] { return village.agree(); });
  village.at(1s, [&] { village.inject(village.n[5], Rumor{"the king lives"}); });
  village.run();
}

HEDDLE_TEST("same node") {
  Village village;
  auto agree = heddle::always("Agree", [&] { return village.agree(); });
  village.at(1s, [&] { village.inject(village.n[0], Rumor{"the king lives"}); });
  village.run();
  assert(village.allRunningKnow());
}

HEDDLE_TEST("three down") {
  Village village;
  auto agree = heddle::always("Agree", [&] { return village.agree(); });
  auto few = heddle::always("fewer than three down", [&] { return village.down() < 3; });
  village.crashTheLastThree();
  village.run();
  assert(village.allRunningKnow());
}

HEDDLE_TEST("three allowed") {
  Village village;
  auto agree = heddle::always("Agree", [&] { return village.agree(); });
  auto few = heddle::always("fewer than four down", [&] { return village.down() < 4; });
  village.crashTheLastThree();
  village.run();
  assert(village.allRunningKnow());
}

HEDDLE_TEST("four running") {
  Village village;
  auto agree = heddle::always("Agree", [&] { return village.agree(); });
  auto enough = heddle::always("at least four running", [&] { return village.running().size() >= 4; });
  village.crashTheLastThree();
  village.run();
}

HEDDLE_TEST("restart") {
  Village village;
  auto agree = heddle::always("Agree", [&] { return village.agree(); });
  village.at(1s, [&] { village.crash(village.n[0]); });
  village.at(2s, [&] {
    village.restart(village.n[0]);
    assert(village.n[0]->rumor == "the king is dead");
  });
  village.run();
  assert(village.allRunningKnow());
}

HEDDLE_TEST("careless rule") {
  Village village;
  auto careless = heddle::always("Careless", [&] {
    if (!village.n[0]->rumor.empty()) village.n[0]->tell(village.n[1], 1);
    return true;
  });
  village.run();
}
