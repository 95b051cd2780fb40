// Each test makes one mistake. test_mistakes.py finds lines by the words in brackets.
#include <cassert>
#include <functional>
#include <heddle/sim.hpp>
#include <stdexcept>
#include <thread>

using namespace heddle::sim;

struct Poke {};
struct Stranger {};

struct Actor : Node<Poke> {
  const std::function<void(Actor&)>* deed = nullptr;
  int count = 0;
  std::vector<int> list = {1, 2, 3};

  void on(Poke) { (*deed)(*this); }
};

struct Stage : Cluster {
  std::function<void(Actor&)> deed;
  Handle<Actor> actor, other;

  Stage() {
    actor = add<Actor>("actor", &deed);  // [actor]
    other = add<Actor>("other", &deed);  // [other]
  }

  void perform(std::function<void(Actor&)> given) {
    deed = std::move(given);
    inject(actor, Poke{});
    run();
  }
};

int global = 0;

HEDDLE_TEST("node uses a handle") {
  Stage stage;
  stage.perform([&](Actor& self) { self.count = stage.other->count; });  // [node uses a handle]
}

HEDDLE_TEST("node reads another's heap") {
  Stage stage;
  const int* list = stage.other->list.data();
  stage.perform([&](Actor& self) { self.count = list[1]; });  // [node reads another's heap]
}

HEDDLE_TEST("node writes a global") {
  Stage stage;
  stage.perform([](Actor&) { global = 1; });  // [node writes a global]
}

HEDDLE_TEST("node writes the body's local") {
  Stage stage;
  int local = 0;
  stage.perform([&](Actor&) { local = 1; });  // [node writes the body's local]
}

HEDDLE_TEST("node injects a fault") {
  Stage stage;
  stage.perform([&](Actor&) { stage.crash(stage.other); });  // [node injects a fault]
}

HEDDLE_TEST("node reads another's disk") {
  Stage stage;
  stage.perform([&](Actor& self) {
    self.count = stage.disk(stage.other).read("x", 0);  // [node reads another's disk]
  });
}

HEDDLE_TEST("rule writes") {
  Stage stage;
  auto rule = heddle::always("careless", [&] {                   // [rule writes declared]
    return stage.actor->count == 0 || ++stage.actor->count > 0;  // [rule writes]
  });
  stage.perform([](Actor& self) { self.count = 1; });
}

HEDDLE_TEST("rule draws") {
  Stage stage;
  auto rule = heddle::always("careless", [&] {  // [rule draws declared]
    return chance(0.5);                         // [rule draws]
  });
}

HEDDLE_TEST("observer writes") {
  Stage stage;
  const auto observer = [&](const Event&) { ++stage.actor->count; };  // [observer writes]
  stage.observe(observer);                                            // [observer writes declared]
  stage.run();
}

HEDDLE_TEST("observer sends") {
  Stage stage;
  const auto observer = [&](const Event&) { stage.actor->send(stage.other, Poke{}); };  // [observer sends]
  stage.observe(observer);  // [observer sends declared]
  stage.run();
}

HEDDLE_TEST("rule reads a node that is down") {
  Stage stage;
  const Actor& actor = *stage.actor;
  HEDDLE_ALWAYS(actor.count == 0);  // [rule reads a node that is down]
  stage.crash(stage.actor);
}

HEDDLE_TEST("no handler") {
  Stage stage;
  stage.perform([](Actor& self) { self.send(self.peers()[0], Stranger{}); });  // [no handler]
}

HEDDLE_TEST("no receiver") {
  Stage stage;
  stage.perform([](Actor& self) { self.send(Id(), Poke{}); });  // [no receiver]
}

HEDDLE_TEST("wrong type on disk") {
  Stage stage;
  stage.actor->disk.write("term", 1L);
  stage.perform([](Actor& self) { self.count = self.disk.read("term", 0); });  // [wrong type on disk]
}

HEDDLE_TEST("nothing to pick") {
  Stage stage;
  stage.perform([](Actor& self) { self.count = pick(std::vector<int>()); });  // [nothing to pick]
}

HEDDLE_TEST("same name") {
  Stage stage;
  stage.add<Actor>("actor");  // [same name]
}

HEDDLE_TEST("loss above one") {
  const Cluster cluster({.network = {.loss = 5}});  // [loss above one]
}

HEDDLE_TEST("asserts") {
  Stage stage;
  stage.perform([](Actor& self) { assert(self.count == 1); });  // [asserts]
}

HEDDLE_TEST("throws") {
  Stage stage;
  stage.perform([](Actor&) { throw std::runtime_error("no quorum"); });  // [throws]
}

HEDDLE_TEST("crashes") {
  Stage stage;
  int* volatile nowhere = nullptr;
  stage.perform([&](Actor& self) { self.count = *nowhere; });  // [crashes]
}

HEDDLE_TEST("uses freed memory") {
  Stage stage;
  const int* volatile list = stage.actor->list.data();
  stage.restart(stage.actor);
  stage.perform([&](Actor& self) { self.count = list[0]; });  // [uses freed memory]
}

HEDDLE_TEST("starts a thread") {
  Stage stage;
  std::thread([] {}).join();
}

HEDDLE_TEST("cluster comes late") {
  HEDDLE_ALWAYS(global == 0);
  const Stage stage;
}

HEDDLE_TEST("two clusters") {
  const Stage one;
  const Stage two;
}

HEDDLE_TEST("too many values") {
  const Cluster cluster({.mode = Mode::Exhaustive});
  global = between(0, 1'000'000);
}

HEDDLE_TEST("draws until content") {
  const Cluster cluster({.mode = Mode::Exhaustive});
  while (!chance(0.5)) {
  }
}
