// Nodes' fields in stories, and history variables, for test_state.py.
#include <algorithm>
#include <atomic>
#include <cassert>
#include <deque>
#include <heddle/sim.hpp>
#include <list>
#include <map>
#include <set>
#include <unordered_map>

using namespace heddle::sim;

constexpr Options kExhaustive{.mode = Mode::Exhaustive};

enum class Role { Follower, Leader };

struct Entry {
  int term;
  std::string command;
};

struct Counted {
  unsigned count : 3 = 0;
};

class Hoarder : public Node<>, Counted {
 public:
  void start() {
    count = 5;
    role_ = Role::Leader;
    log_ = {{1, "x"}, {2, std::string(30, 'y')}};
    many_.resize(20);
    bits_ = {true, false};
    queue_ = {1, 2};
    queue_.push_front(0);
    chain_ = {1.5};
    voters_ = {self(), Id()};
    next_ = {{self(), 3}};
    table_["a"] = 1;
    vote_ = self();
    either_ = Entry{3, ""};
    owned_ = std::make_unique<int>(7);
    timeout_ = 1500us;
    flag_ = true;
    pairs_[1] = {4, 5};
    timer_ = after(1s, [] {});
    assert(unchanged_ == 0);
  }

 private:
  Role role_ = Role::Follower;
  std::vector<Entry> log_;
  std::vector<char> many_;
  std::vector<bool> bits_;
  std::deque<int> queue_;
  std::list<double> chain_;
  std::set<Id> voters_;
  std::map<Id, int> next_;
  std::unordered_map<std::string, int> table_;
  std::optional<Id> vote_;
  std::variant<int, Entry> either_;
  std::unique_ptr<int> owned_;
  Duration timeout_{};
  std::atomic<bool> flag_ = false;
  std::array<std::pair<int, int>, 2> pairs_{};
  Timer timer_;
  int unchanged_ = 1;
};

HEDDLE_TEST("every kind of field") {
  Cluster cluster(kExhaustive);
  cluster.add<Hoarder>("hoarder");
  cluster.run();
}

struct Candidate : Node<> {
  Role role = Role::Follower;
  int term = 0;
  int noise = 0;

  void start() {
    if (disk.read("led", false)) return;
    disk.write("led", true);
    role = Role::Leader;
    term = 7;
    noise = 1;
  }
};

int mostLeaders = 1;

HEDDLE_TEST("two leaders") {
  Cluster cluster(kExhaustive);
  const auto nodes = cluster.addMany<Candidate>("n", 2);
  HEDDLE_ALWAYS(nodes[0]->noise < 2);
  HEDDLE_ALWAYS(std::ranges::count_if(nodes, [](const auto& node) {
                  return node->role == Role::Leader && node->term == 7;
                }) <= mostLeaders);
  cluster.run();
}

HEDDLE_TEST("forgets") {
  Cluster cluster({.mode = Mode::Exhaustive, .budget = {.crashes = 1}});
  const auto node = cluster.add<Candidate>("n");
  HEDDLE_ALWAYS(!cluster.isUp(node) || !cluster.disk(node).read("led", false) || node->term == 7);
  cluster.run();
}

History<std::vector<Id>> arrivals({Id()});

/// Does as it is told when it starts.
struct Agent : Node<> {
  void (*deed)(Agent&);
  int own = 1;

  void start() { deed(*this); }
};

void arrive(Agent& agent) {
  arrivals.update([&](std::vector<Id>& order) { order.push_back(agent.self()); });
}

HEDDLE_TEST("history in every order") {
  Cluster cluster(kExhaustive);
  cluster.addMany<Agent>("n", 4, arrive);
  cluster.run();
  assert(arrivals->size() == 5);
}

HEDDLE_TEST("history breaks a rule") {
  Cluster cluster(kExhaustive);
  const auto nodes = cluster.addMany<Agent>("n", 3, arrive);
  // The reference must stay good.
  const std::vector<Id>& order = *arrivals;
  HEDDLE_ALWAYS(order.size() < 3 || order[1] != nodes[2] || order[2] != nodes[1]);
  cluster.run();
}

struct Riser : Node<> {
  History<int>* lives;

  void start() const {
    lives->update([](int& count) { ++count; });
  }
};

HEDDLE_TEST("history outlives a crash") {
  Cluster cluster({.mode = Mode::Exhaustive, .budget = {.crashes = 2}});
  History<int> lives;
  cluster.add<Riser>("riser", &lives);
  HEDDLE_ALWAYS(*lives < 3);
  cluster.run();
}

struct Claim {
  int term;
};

History<std::map<int, Id>> everLed;

struct Claimant : Node<Claim> {
  void start() {
    if (self().index == 0) broadcast(Claim{1});
  }
  void on(Claim claim, Id from) {
    everLed.update([&](auto& leaders) { leaders.emplace(claim.term, from); });
  }
};

HEDDLE_TEST("history keeps a rule") {
  Cluster cluster({.mode = Mode::Exhaustive, .budget = {.crashes = 1}});
  cluster.addMany<Claimant>("n", 2);
  HEDDLE_ALWAYS(everLed->size() <= 1);
  cluster.run();
  HEDDLE_SOMETIMES(everLed->size() == 1);
}

void runAgent(void (*deed)(Agent&)) {
  Cluster cluster(kExhaustive);
  cluster.add<Agent>("agent", deed);
  cluster.add<Agent>("other", arrive);
  cluster.run();
}

const std::vector<Id>* smuggled = nullptr;

HEDDLE_TEST("node reads history") {
  runAgent([](Agent& agent) { agent.own = static_cast<int>(arrivals->size()); });
}
HEDDLE_TEST("node reads history by pointer") {
  smuggled = &*arrivals;
  runAgent([](Agent& agent) { agent.own = (*smuggled)[0].index; });
}
HEDDLE_TEST("update writes the node") {
  runAgent([](Agent& agent) { arrivals.update([&](auto& order) { agent.own = order[0].index; }); });
}
HEDDLE_TEST("update writes a local") {
  runAgent([](Agent& agent) {
    int seen = 0;
    arrivals.update([&](auto& order) { seen = order[0].index; });
    agent.own = seen;
  });
}
HEDDLE_TEST("update looks at another") {
  runAgent([](Agent&) { arrivals.update([](auto& order) { order[0].index = Disk({1}).read("key", 0); }); });
}
HEDDLE_TEST("update acts") {
  runAgent([](Agent& agent) { arrivals.update([&](auto&) { agent.disk.write("key", 1); }); });
}
HEDDLE_TEST("node makes a history") {
  runAgent([](Agent&) { const History<int> own; });
}
HEDDLE_TEST("node writes a plain variable") {
  runAgent([](Agent&) { ++mostLeaders; });
}
