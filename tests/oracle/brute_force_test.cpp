// The brute force judges the engine, so it is itself held to results that are published or can be counted.
#include "tests/oracle/brute_force/schedules.hpp"
#include "tests/oracle/program/shrink.hpp"
#include "tests/support/catch.hpp"

using namespace oracle;

namespace {

constexpr Order kRelaxed = Order::Relaxed;
constexpr Order kAcquire = Order::Acquire;
constexpr Order kRelease = Order::Release;
constexpr Order kSc = Order::SeqCst;
constexpr std::uint8_t kX = 0;
constexpr std::uint8_t kY = 1;
constexpr std::uint8_t kZ = 2;

Instruction load(std::uint8_t variable, Order order = kRelaxed) {
  return {.op = Op::Load, .object = variable, .order = order};
}
Instruction store(std::uint8_t variable, std::uint8_t value, Order order = kRelaxed) {
  return {.op = Op::Store, .object = variable, .value = value, .order = order};
}
Instruction increment(std::uint8_t variable, Order order = kRelaxed) {
  return {.op = Op::FetchAdd, .object = variable, .value = 1, .order = order};
}
Instruction fence(Order order) { return {.op = Op::Fence, .order = order}; }
Instruction failingExchange(std::uint8_t variable, Order failure) {
  return {
      .op = Op::CompareExchange, .object = variable, .expected = 9, .order = kSc, .failureOrder = failure};
}
Instruction lock(std::uint8_t mutex) { return {.op = Op::Lock, .object = mutex}; }

/// The root starts the threads, joins them in order, and then runs `last`.
Program inParallel(std::vector<Body> threads, const Body& last = {}) {
  Body root;
  for (std::size_t index = 0; index < threads.size(); ++index) {
    const auto child = static_cast<std::uint8_t>(index);
    root.insert(root.begin() + child,
                {.op = Op::Spawn, .object = child, .value = static_cast<std::uint8_t>(child + 1)});
    root.push_back({.op = Op::Join, .object = child, .style = Style::TakesResult});
  }
  root.insert(root.end(), last.begin(), last.end());
  threads.insert(threads.begin(), root);
  return withEpilogues(threads);
}

std::uint64_t historyOf(std::initializer_list<int> values) {
  Registers registers;
  for (const int value : values) registers.note(value);
  return registers.history;
}

/// The models in which the reads, thread by thread, can return `values`.
std::string modelsAllowing(const Program& program, std::initializer_list<int> values) {
  std::string models;
  for (const auto& [memory, name] :
       {std::pair{Memory::Sc, "sc "}, {Memory::Tso, "tso "}, {Memory::Rc11, "rc11"}}) {
    if (enumerate(program, {memory}).behaviour.outcomes.contains(historyOf(values))) models += name;
  }
  return models;
}

std::string faultsOf(const Program& program, const Rules& rules = {}) {
  std::string kinds;
  for (const Fault& fault : enumerate(program, rules).behaviour.faults) kinds += fault.kind;
  return kinds;
}

Program lostUpdate() {
  Instruction writeBack = store(kX, 1);
  writeBack.style = Style::AddsLast;
  return inParallel({{load(kX), writeBack}, {load(kX), writeBack}},
                    {load(kX), {.op = Op::Assert, .value = 1}});
}

}  // namespace

TEST_CASE("store buffering") {
  const auto with = [](Order order, const Instruction& between) {
    return inParallel(
        {{store(kX, 1, order), between, load(kY, order)}, {store(kY, 1, order), between, load(kX, order)}});
  };
  CHECK(modelsAllowing(with(kRelaxed, fence(Order::AcqRel)), {1, 1}) == "sc tso rc11");
  CHECK(modelsAllowing(with(kRelaxed, fence(Order::AcqRel)), {0, 0}) == "tso rc11");
  CHECK(modelsAllowing(with(kRelaxed, fence(kSc)), {0, 0}).empty());
  CHECK(modelsAllowing(with(kSc, fence(kRelaxed)), {0, 0}).empty());
  CHECK(modelsAllowing(with(kRelaxed, failingExchange(kZ, kRelaxed)), {0, 0, 0, 0}) == "rc11");
  CHECK(modelsAllowing(inParallel({{store(kX, 1), load(kX), load(kY)}, {store(kY, 1), load(kY), load(kX)}}),
                       {1, 0, 1, 0}) == "tso rc11");
}

TEST_CASE("message passing") {
  const auto staleAfter = [](Body send, Body receive, std::initializer_list<int> values) {
    send.insert(send.begin(), store(kX, 1));
    receive.push_back(load(kX));
    return modelsAllowing(inParallel({send, receive}), values);
  };
  CHECK(staleAfter({store(kY, 1, kRelease)}, {load(kY)}, {1, 0}) == "rc11");
  CHECK(staleAfter({store(kY, 1, kRelease)}, {load(kY, kAcquire)}, {1, 0}).empty());
  CHECK(staleAfter({fence(kRelease), store(kY, 1)}, {load(kY), fence(kAcquire)}, {1, 0}).empty());
  CHECK(staleAfter({store(kY, 1, kRelease)}, {failingExchange(kY, kRelaxed)}, {1, 0}) == "rc11");
  CHECK(staleAfter({store(kY, 1, kRelease)}, {failingExchange(kY, kAcquire)}, {1, 0}).empty());
  // In C++20 an update continues a release sequence, and a store does not.
  CHECK(staleAfter({store(kY, 1, kRelease), increment(kY)}, {load(kY, kAcquire)}, {1, 2, 0}).empty());
  CHECK(staleAfter({store(kY, 1, kRelease), store(kY, 2)}, {load(kY, kAcquire)}, {2, 0}) == "rc11");
}

TEST_CASE("other classic shapes") {
  const auto independentReads = [](Order order) {
    return inParallel({{store(kX, 1, kSc)},
                       {store(kY, 1, kSc)},
                       {load(kX, order), load(kY, kSc)},
                       {load(kY, order), load(kX, kSc)}});
  };
  CHECK(modelsAllowing(independentReads(kAcquire), {1, 0, 1, 0}) == "rc11");
  CHECK(modelsAllowing(independentReads(kSc), {1, 0, 1, 0}).empty());
  const Program twoPlusTwoWrites =
      inParallel({{store(kX, 1), store(kY, 2)}, {store(kY, 1), store(kX, 2)}}, {load(kX), load(kY)});
  CHECK(modelsAllowing(twoPlusTwoWrites, {1, 1}) == "rc11");
  const Program loadBuffering = inParallel({{load(kX), store(kY, 1)}, {load(kY), store(kX, 1)}});
  CHECK(modelsAllowing(loadBuffering, {1, 1}).empty());
  CHECK(modelsAllowing(inParallel({{store(kX, 1)}, {load(kX), load(kX)}}), {1, 0}).empty());
  const Program z6u = inParallel({{store(kX, 1, kSc), store(kY, 1, kRelease)},
                                  {increment(kY, kSc), load(kY)},
                                  {store(kY, 3, kSc), load(kX, kSc)}});
  CHECK(modelsAllowing(z6u, {1, 3, 0}) == "rc11");
  const Program readToWriteCausality =
      inParallel({{store(kX, 1)}, {load(kX), fence(kSc), load(kY)}, {store(kY, 1), fence(kSc), load(kX)}});
  CHECK(modelsAllowing(readToWriteCausality, {1, 0, 0}).empty());
}

TEST_CASE("graph counts") {
  const Rules rules{GENERATE(Memory::Sc, Memory::Tso, Memory::Rc11)};
  CHECK(enumerate(inParallel({{store(kX, 1)}, {store(kX, 2)}, {store(kX, 3)}, {load(kX)}}), rules)
            .graphs.size() == 24);
  CHECK(enumerate(inParallel({{increment(kX), increment(kX)}, {increment(kX), increment(kX)}}), rules)
            .graphs.size() == 6);
  CHECK(enumerate(inParallel({{lock(0)}, {lock(0)}, {lock(0)}}), rules).graphs.size() == 6);
}

TEST_CASE("violations") {
  CHECK(faultsOf(inParallel({{lock(0), lock(1)}, {lock(1), lock(0)}})) == "deadlock");
  CHECK(faultsOf(inParallel({{lock(0), {.op = Op::Wait}}, {{.op = Op::NotifyOne}}}), {.spurious = 1}) ==
        "deadlock");
  CHECK(faultsOf(inParallel({{lock(0), {.op = Op::TimedWait}}})).empty());
  const Body awaitOne = {{.op = Op::Await, .value = 1}};
  CHECK(faultsOf(inParallel({awaitOne, {store(kX, 1)}}), {Memory::Rc11}).empty());
  CHECK(faultsOf(inParallel({awaitOne, {store(kX, 1), store(kX, 0)}})) == "livelock");
  const Instruction write{.op = Op::PlainWrite};
  CHECK(faultsOf(inParallel({{write, store(kX, 1, kRelease)}, {awaitOne[0], write}})) == "data-race");
  CHECK(
      faultsOf(inParallel({{write, store(kX, 1, kRelease)}, {awaitOne[0], fence(kAcquire), write}})).empty());

  Program pulses = inParallel({{store(kX, 1), store(kX, 0)}, {store(kY, 1), store(kY, 0)}});
  pulses[0].insert(pulses[0].begin(), {.op = Op::BeginRule, .pattern = historyOf({1, 1})});
  CHECK(faultsOf(pulses, {.switching = Switching::AtSwitchPoints}) == "invariant");
  CHECK(faultsOf(pulses, {.switching = Switching::Explicit}).empty());
}

TEST_CASE("a lost update takes five turns and one preemption") {
  const StateSpace space = enumerate(lostUpdate(), {.switching = Switching::AtSwitchPoints});
  CHECK(shortestScripts(space, Memory::Sc).at({"assertion"}) == ScriptLength{0, 5, 0});
  CHECK(shortestScripts(space, Memory::Rc11).at({"assertion"}) == ScriptLength{0, 5, 0});
  CHECK(withinPreemptions(space, Memory::Sc, 0).faults.empty());
  CHECK(withinPreemptions(space, Memory::Sc, 1).faults.size() == 1);
}

TEST_CASE("shrinking keeps only what matters") {
  const Program noisy =
      inParallel({{store(kX, 1, kSc), lock(0), load(kY), lock(1)}, {lock(1), fence(kSc), lock(0)}});
  const Program small =
      shrink(noisy, [](const Program& program) { return faultsOf(withEpilogues(program)) == "deadlock"; });
  CHECK(small[1] == Body{lock(0), lock(1)});
  CHECK(small[2] == Body{lock(1), lock(0)});
}
