// Small simulations of each part of the world, for test_world.py.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <heddle/sim.hpp>
#include <map>
#include <memory>
#include <mutex>

using namespace heddle::sim;

constexpr Options kExhaustive{.mode = Mode::Exhaustive};

struct Number {
  int value;
};

struct Inbox : Node<Number> {
  std::vector<int> heard = {};
  std::vector<Duration> times = {};
  bool keepsTime = false;

  void on(Number number) {
    heard.push_back(number.value);
    if (keepsTime) times.push_back(now());
  }
};

struct Sender : Node<> {
  Id to;
  int count = 1;

  void start() {
    for (int value = 0; value < count; ++value) send(to, Number{value});
  }
};

HEDDLE_TEST("six senders") {
  Cluster cluster(kExhaustive);
  const auto inbox = cluster.add<Inbox>("inbox");
  cluster.addMany<Sender>("s", 6, inbox);
  cluster.run();
  assert(inbox->heard.size() == 6);
}

HEDDLE_TEST("forty pairs") {
  Cluster cluster(kExhaustive);
  for (Id inbox : cluster.addMany<Inbox>("inbox", 40))
    cluster.add<Sender>("to " + std::string(name(inbox)), inbox);
  cluster.run();
}

struct Blinker : Node<> {
  bool lit = false;

  void start() {
    lit = true;
    after(1s, [this] { lit = false; });
  }
};

HEDDLE_TEST("two blinkers") {
  Cluster cluster(kExhaustive);
  const auto lamps = cluster.addMany<Blinker>("lamp", 5);
  HEDDLE_ALWAYS(!(lamps[1]->lit && lamps[4]->lit));
  cluster.run();
}

void expectOrder(Options options) {
  Cluster cluster(options);
  const auto inbox = cluster.add<Inbox>("inbox");
  cluster.add<Sender>("sender", inbox, 4);
  cluster.run();
  assert(inbox->heard == std::vector({0, 1, 2, 3}));
}
HEDDLE_TEST("unordered links") { expectOrder({}); }
HEDDLE_TEST("fifo links") { expectOrder({.fifo = true}); }

HEDDLE_TEST("latency") {
  Cluster cluster;
  const auto inbox = cluster.add<Inbox>("inbox");
  inbox->keepsTime = true;
  cluster.add<Sender>("sender", inbox, 200);
  cluster.run();
  assert(inbox->times.front() >= 10ms && inbox->times.front() < 12ms);
  assert(inbox->times.back() > 28ms && inbox->times.back() <= 30ms);
}

HEDDLE_TEST("rates") {
  Cluster cluster({.seed = 5, .network = {.loss = 0.25}});
  const auto inbox = cluster.add<Inbox>("inbox");
  const auto sender = cluster.add<Sender>("sender", inbox, 4000);
  cluster.run();
  assert(inbox->heard.size() > 2850 && inbox->heard.size() < 3150);
  inbox->heard.clear();
  cluster.setNetwork({.duplication = 0.5});
  cluster.restart(sender);
  cluster.run();
  assert(inbox->heard.size() > 5850 && inbox->heard.size() < 6150);
}

HEDDLE_TEST("loses three of fifty") {
  Cluster cluster({.network = {.loss = 0.5, .duplication = 0.1}});
  const auto inbox = cluster.add<Inbox>("inbox");
  cluster.add<Sender>("sender", inbox, 50);
  cluster.run();
  std::map<int, int> distinct;
  for (const int value : inbox->heard) ++distinct[value];
  assert(distinct.size() > 47);
}

HEDDLE_TEST("drops are decided at sending") {
  Cluster cluster;
  const auto inbox = cluster.add<Inbox>("inbox");
  const auto sender = cluster.add<Sender>("sender", inbox, 3);
  cluster.dropNext<Number>(sender, inbox);
  cluster.at(1ms, [&] { cluster.partition({{inbox}}); });
  cluster.at(1s, [&] {
    sender->send(inbox, Number{10});
    cluster.heal();
    sender->send(inbox, Number{20});
  });
  cluster.run();
  assert(inbox->heard == std::vector({1, 2, 20}) || inbox->heard == std::vector({2, 1, 20}));
}

struct Ticker : Node<Number> {
  int lives = disk.read("lives", 0);
  int ticks = 0, heard = 0;
  std::unique_ptr<int> cache = std::make_unique<int>(0);
  Timer timer = {};

  void start() {
    disk.write("lives", ++lives);
    timer = every(100ms, [this] {
      if (++ticks == 7) cancel(timer);
    });
    cancel(after(1ms, [] { assert(!"cancelled"); }));
  }
  void on(Number) { ++heard; }
};

HEDDLE_TEST("crash and restart") {
  Cluster cluster({.stop = 1min});
  const auto node = cluster.add<Ticker>("node");
  const auto sender = cluster.add<Sender>("sender", node, 0);
  cluster.run(350ms);
  assert(now() == 350ms && node->ticks == 3 && node->lives == 1);
  sender->send(node, Number{1});
  cluster.crash(node);
  assert(!cluster.isUp(node) && cluster.running() == std::vector<Id>{sender} && cluster.nodes().size() == 2);
  cluster.run(1s);
  assert(cluster.disk(node).read("lives", 0) == 1 && cluster.disk(node).read("other", 9) == 9);
  cluster.restart(node);
  assert(node->ticks == 0 && node->lives == 2);
  cluster.run();
  assert(node->ticks == 7 && node->heard == 0 && now() == 1min);
}

struct Gambler : Node<> {
  int sum = 0;

  void start() { sum = pick({0, 1}) + 2 * between(0, 2) + (chance(0.3) ? 6 : 0) + 12 * heddle::choose(2); }
};

HEDDLE_TEST("choices") {
  Cluster cluster(kExhaustive);
  const auto gambler = cluster.add<Gambler>("gambler");
  cluster.run();
  assert(gambler->sum >= 0 && gambler->sum < 24);
}

HEDDLE_TEST("wide draws") {
  Cluster cluster;
  const auto number = between<std::uint64_t>(1, ~std::uint64_t{0});
  assert(number < std::uint64_t{1} << 63);
}

HEDDLE_TEST("assumes") {
  Cluster cluster(kExhaustive);
  const auto gambler = cluster.add<Gambler>("gambler");
  cluster.run();
  heddle::assume(gambler->sum < 5);
}

struct Guarded : Node<Number> {
  const std::vector<int>* settings;
  std::vector<int> given = {};
  std::mutex mutex = {};
  std::shared_ptr<int> total = std::make_shared<int>();

  void on(Number number) {
    const std::lock_guard lock(mutex);
    const std::shared_ptr<int> copy = total;
    try {
      *copy += std::stoi("x");
    } catch (const std::exception&) {
      *copy += number.value + settings->at(0);
    }
    given[0] = *copy;
  }
};

HEDDLE_TEST("ordinary code") {
  const std::vector<int> settings{100};
  Cluster cluster;
  const auto nodes = cluster.addMany<Guarded>("n", 2, &settings);
  for (const auto& node : nodes) {
    node->given = {0, 0};
    cluster.inject(node, Number{1});
  }
  cluster.run();
  assert(nodes[0]->given[0] == 101 && nodes[1]->given[0] == 101);
}

struct Entry {
  enum class Colour { Red, Green } colour;
  std::optional<int> term;
};
struct Opaque {
  char bytes[3];
};
struct Own {
  std::string describe() const { return "in its own words"; }
};
struct Everything {
  std::string text;
  std::vector<Entry> entries;
  std::map<Id, bool> votes;
  std::variant<double, Duration> lease;
  Opaque opaque;
  Own own;
};

struct Sink : Node<Everything, int> {
  void on(const Everything&) { log("a \"quoted\"\nline \xff"); }
  void on(int) {}
};

HEDDLE_TEST("descriptions") {
  Cluster cluster({.seed = 1});
  const auto sink = cluster.add<Sink>("the \"sink\"");
  cluster.inject(
      sink, Everything{"hi", {{Entry::Colour::Green, 3}, {{}, {}}}, {{sink, true}}, Duration(1500), {}, {}});
  cluster.inject(sink, 7);
  cluster.run();
}

HEDDLE_TEST("observer") {
  Cluster cluster({.seed = 1});
  const auto lamp = cluster.add<Blinker>("lamp");
  cluster.observe([&](const Event& event) {
    const std::string text(event.text);
    std::printf("%d at step %d, line %u: %s\n", event.kind, static_cast<int>(event.step), event.line,
                text.c_str());
  });
  auto dark = heddle::always("dark", [&] { return !lamp->lit; });
  cluster.run();
}

struct Heartbeat : Node<> {
  void start() {
    every(1s, [] {});
  }
};

HEDDLE_TEST("never quiet") {
  Cluster cluster;
  cluster.add<Heartbeat>("heart");
  cluster.run();
}

struct Nagger : Node<> {
  void start() {
    every(1s, [this] { broadcast(Number{}); });
  }
};

struct Tally : Node<Number> {
  int heard = 0;

  void on(Number) { ++heard; }
};

// The first run that the search tries is the nagger's timer for ever, with nothing delivered.
HEDDLE_TEST("a short bug beside an endless run") {
  Cluster cluster(kExhaustive);
  cluster.add<Nagger>("nagger");
  const auto tally = cluster.add<Tally>("tally");
  HEDDLE_ALWAYS(tally->heard < 2);
  cluster.run();
}

HEDDLE_TEST("never runs") {
  Cluster cluster(kExhaustive);
  cluster.add<Heartbeat>("heart");
}

HEDDLE_TEST("stops") {
  Cluster cluster({.mode = Mode::Exhaustive, .stop = 5s});
  cluster.addMany<Heartbeat>("heart", 2);
  cluster.run();
}

HEDDLE_TEST("reads the clock") {
  Cluster cluster(kExhaustive);
  const auto inbox = cluster.add<Inbox>("inbox");
  inbox->keepsTime = true;
  cluster.inject(inbox, Number{});
  cluster.run();
}

HEDDLE_TEST("uses rand") {
  Cluster cluster(kExhaustive);
  const auto inbox = cluster.add<Inbox>("inbox");
  inbox->after(1s, [] { static_cast<void>(std::rand()); });
  cluster.run();
}

struct Echo : Node<const int*> {
  std::unique_ptr<int> request = std::make_unique<int>();

  void start() { send(self(), static_cast<const int*>(request.get())); }
  void on(const int* cookie) { assert(cookie == request.get()); }
};

HEDDLE_TEST("sends an address") {
  Cluster cluster(kExhaustive);
  cluster.add<Echo>("echo");
  cluster.run();
}

struct Player : Node<Number> {
  void on(Number left) {
    if (left.value > 0) send(self(), Number{left.value - 1});
  }
};

HEDDLE_TEST("a long rally") {
  Cluster cluster(kExhaustive);
  cluster.inject(cluster.add<Player>("player"), Number{2500});
  cluster.run();
}
