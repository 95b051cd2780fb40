// Uses every public header of release 0.1.0. Add to it, but change nothing.
#include <DeterministicConcurrency>
#include <cassert>
#include <heddle/heddle.hpp>
#include <heddle/linearizability.hpp>
#include <heddle/scheduler.hpp>
#include <heddle/sim.hpp>
#include <heddle/symmetry.hpp>

#include "counter.hpp"

HEDDLE_TEST("rules and choices") {
  Counter counter;
  HEDDLE_ALWAYS(counter.value <= 2);
  const auto named = heddle::always("not negative", [&] { return counter.value >= 0; });
  const int choice = heddle::choose(3);
  heddle::assume(choice != 1);
  HEDDLE_SOMETIMES(choice == 2);
  counter.increment();
  heddle::switchContext();
  assert(choice != 1);
}

HEDDLE_TEST("symmetry") {
  Counter counter;
  std::thread threads[2];
  heddle::symmetricThreads([&] {
    for (std::thread& thread : threads) thread = std::thread([&] { counter.increment(); });
  });
  for (std::thread& thread : threads) thread.join();
  assert(counter.value == 2);
}

HEDDLE_TEST("linearizability") {
  struct Reference {
    int increment() { return ++value; }
    int value = 0;
  };
  static_assert(heddle::kMaxLinearizedCalls >= 12);
  const auto increment = [](auto& target) { return target.increment(); };
  Counter counter;
  heddle::checkLinearizable(counter, Reference{},
                            {{HEDDLE_CALL(increment()), heddle::call("either", increment)},
                             {heddle::call("each", increment, increment)}});
}

HEDDLE_TEST("scheduler") {
  using namespace DeterministicConcurrency;
  static std::shared_mutex mutex;
  const auto writer = [](thread_context* context, int& turns) {
    context->lock(&mutex);
    ++turns;
    context->switchContext();
    mutex.unlock();
  };
  const auto reader = [](thread_context* context) {
    context->lock_shared(&mutex);
    mutex.unlock_shared();
  };
  int turns = 0;
  UserControlledScheduler<2> sch =
      make_UserControlledScheduler(std::tuple{writer, std::ref(turns)}, std::tuple{reader});
  assert(sch.getThreadStatus(0) == thread_status_t::NOT_STARTED);
  sch.proceed(0);
  sch.wait(0);
  sch.waitUntilLocked(&mutex);
  assert(sch.waitUntilOneThreadStatus<thread_status_t::WAITING>(0, 1) == 0);
  sch.switchContextTo(1);
  sch.waitUntilAllThreadStatus<thread_status_t::WAITING_EXTERNAL>(1);
  sch.switchContextAll();
  sch.joinOn(0);
  sch.joinAll();
  assert(turns == 1 && sch.getThreadStatus(1) == thread_status_t::FINISHED);
}

// A script's statements, which fit no schedule above. They only have to compile.
void pastedScript(DeterministicConcurrency::UserControlledScheduler<2>& sch) {
  using namespace DeterministicConcurrency;
  sch.choose(1);
  sch.wake(1);
  sch.readStale(step(1), 1);
  sch.storeBehind(step(2), 1);
  sch.timeOut(step(3));
  sch.spurious(step(4));
  sch.switchContextTo(0, steps(4));
  sch.switchContextTo(1, accesses(1), unordered);
  sch.switchContextTo(0, unordered);
}

namespace {

using namespace heddle::sim;

struct Ping {
  int number;
};

struct Peer : Node<Ping> {
  int greeting = 0;

  void start() {
    cancel(every(1s, [] { assert(false); }));
    after({1ms, 2ms}, [this] { broadcast(Ping{greeting}); });
  }

  void on(Ping ping, Id from) {
    log(name(self()));
    disk.write("pings", disk.read("pings", 0) + 1);
    if (ping.number > 0 && from != Id()) send(pick(peers<Peer>()), Ping{between(-1, 0)});
    assert(peers().size() == 2 && !chance(0) && between(1ms, 2ms) <= 2ms);
  }
};

}  // namespace

HEDDLE_TEST("simulation") {
  Cluster cluster({.mode = Mode::Timed, .stop = 1s});
  const Handle<Peer> first = cluster.add<Peer>("first", 1);
  const std::vector<Handle<Peer>> others = cluster.addMany<Peer>("other", 2);
  cluster.observe([](const Event&) { assert(now() <= 1s); });
  cluster.setNetwork(Network{});
  cluster.dropNext<Ping>(first, others[0]);
  cluster.inject(first, Ping{0});
  cluster.at(100ms, [&] { cluster.partition({{first}}); });
  cluster.at(200ms, [&] { cluster.heal(); });
  cluster.at(300ms, [&] { cluster.crash(others[1]); });
  cluster.run(400ms);
  assert(!cluster.isUp(others[1]) && cluster.running().size() == 2 && cluster.running<Peer>().size() == 2);
  cluster.restart(others[1]);
  cluster.run();
  assert(cluster.nodes().size() == 3 && first->greeting == 1 && cluster.disk(first).read<int>("pings") > 0);
}
