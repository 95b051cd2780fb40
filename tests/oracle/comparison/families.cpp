#include "tests/oracle/comparison/families.hpp"

#include <algorithm>
#include <array>

#include "tests/oracle/program/generator.hpp"

namespace oracle {
namespace {

using enum heddle::Pruning;
using heddle::Model;
using heddle::Reduction;

/// Each of `features` with the given chance.
unsigned someOf(Dice& dice, int percent, std::initializer_list<Feature> features) {
  unsigned chosen = 0;
  for (const Feature feature : features) chosen |= dice.percent(percent) ? feature : 0U;
  return chosen;
}

unsigned anyFeatures(Dice& dice) {
  return someOf(
      dice, 20,
      {kAssumptions, kAssertions, kPrivatePlainWrites, kSwitchContexts, kAttempts, kWaits, kPermits,
       kSharedLocks, kLoops, kWeakExchanges, kTwins, kAbandonedThreads, kNestedLocks, kAtomicWaits});
}

Case withAnySettings(Dice& dice, Program program) {
  return {std::move(program),
          {.model = dice.oneOf({Model::Sc, Model::Tso, Model::Rc11}),
           .reduction = dice.oneOf({Reduction::Optimal, Reduction::Auto}),
           .threadOrder = dice.oneOf({heddle::ThreadOrder::Oldest, heddle::ThreadOrder::Oldest,
                                      heddle::ThreadOrder::Newest, heddle::ThreadOrder::Shuffled}),
           .spurious = dice.oneOf({0U, 1U, 1U, 2U}),
           .keepGoing = true}};
}

/// Some of the values of one state of memory, or of a blend of two, which may never occur together.
std::uint64_t anyPattern(Dice& dice, const StateSpace& space, bool reachable) {
  const std::uint64_t first = dice.from(space.memories).first;
  const std::uint64_t second = reachable ? first : dice.from(space.memories).first;
  std::uint64_t pattern = 0;
  for (int index = 0; index < kAtomics + kPlainVariables; ++index) {
    if (dice.percent(80)) pattern |= digitAt(dice.oneOf({first, second}), index) << 4 * index;
  }
  return pattern;
}

/// The rule forbids the rarest of a few patterns, since any search would find a common one.
void addRule(Dice& dice, Case& given, const StateSpace& space, std::uint8_t slot, bool reachable) {
  if (space.memories.empty()) throw Unsuitable();
  Instruction rule{.op = Op::BeginRule, .object = slot, .line = 100U + slot};
  std::size_t fewest = ~std::size_t{0};
  for (int candidates = 6; candidates > 0; --candidates) {
    const std::uint64_t pattern = anyPattern(dice, space, reachable);
    std::size_t states = 0;
    for (const auto& [memory, number] : space.memories) states += matches(memory, pattern) ? number : 0;
    if (states < fewest) rule.pattern = pattern;
    fewest = std::min(fewest, states);
  }
  Body& body = given.program[dice.percent(75) ? 0 : dice.below(given.program.size())];
  body.insert(body.begin() + (dice.percent(70) ? 0 : dice.below(body.size() + 1)), rule);
}

/// Makes a thread fail at its end in one of the ways in which it can get there.
void addDeepAssertion(Dice& dice, Case& given, const StateSpace& space) {
  const std::size_t body = dice.percent(60) ? 0 : dice.below(given.program.size());
  if (!space.histories.contains(body)) throw Unsuitable();
  given.program[body].push_back(
      {.op = Op::AssertHistory, .line = 200, .pattern = dice.from(space.histories.at(body))});
}

Case graphsCase(Dice& dice) {
  Case made = withAnySettings(dice, dice.percent(40)
                                        ? generateRing(dice)
                                        : generate(dice, someOf(dice, 15, {kAssumptions, kWeakExchanges})));
  made.settings.reduction = Reduction::Optimal;
  made.settings.threadOrder = heddle::ThreadOrder::Oldest;
  made.settings.spurious = 1;
  return made;
}

Case rulesCase(Dice& dice) {
  Case made = withAnySettings(dice, generate(dice, someOf(dice, 40, {kPrivatePlainWrites}) |
                                                       someOf(dice, 15, {kSwitchContexts, kTwins})));
  const StateSpace space = enumerate(made, Switching::AtAccesses);
  if (space.memories.size() < 4) throw Unsuitable();
  addRule(dice, made, space, 0, dice.percent(50));
  if (dice.percent(50)) addRule(dice, made, space, 1, false);
  return made;
}

Case scriptsCase(Dice& dice) {
  if (dice.percent(15)) return withAnySettings(dice, generate(dice, kNestedLocks));
  const unsigned features = dice.percent(50) ? anyFeatures(dice) & ~(kAssertions | kAtomicWaits)
                                             : someOf(dice, 15, {kSwitchContexts, kPrivatePlainWrites});
  Case made = withAnySettings(dice, dice.percent(30) ? generateRing(dice) : generate(dice, features));
  const StateSpace space = enumerate(made, Switching::AtAccesses);
  // A livelock's script also shows each loop failing on the last values, which the brute force does not.
  if (space.behaviour.faults.contains({"livelock"})) throw Unsuitable();
  if (!space.behaviour.faults.empty()) return made;
  if (dice.percent(30)) {
    addRule(dice, made, space, 0, true);
  } else {
    addDeepAssertion(dice, made, space);
  }
  return made;
}

Case racesCase(Dice& dice) {
  return withAnySettings(
      dice,
      dice.percent(60)
          ? generateHandOver(dice)
          : generate(dice, kPlainAccesses | someOf(dice, 25, {kLoops, kPermits, kSharedLocks, kAttempts})));
}

Case blockingCase(Dice& dice) {
  const unsigned features =
      dice.oneOf({kWaits, kWaits, kAtomicWaits, kPermits, kSharedLocks, kNestedLocks, kAttempts});
  return withAnySettings(
      dice,
      generate(dice, features | someOf(dice, 20, {kAttempts, kAssertions, kAbandonedThreads, kPermits})));
}

Case loopsCase(Dice& dice) {
  return withAnySettings(
      dice, generate(dice, kLoops | someOf(dice, 15,
                                           {kAssertions, kAbandonedThreads, kWeakExchanges, kNestedLocks})));
}

Case contendersCase(Dice& dice) {
  Case made = withAnySettings(dice, generateContenders(dice));
  made.settings.reduction = Reduction::Optimal;
  made.settings.threadOrder = heddle::ThreadOrder::Oldest;
  return made;
}

Case exchangesCase(Dice& dice) {
  Case made =
      withAnySettings(dice, generateExchangers(dice, someOf(dice, 15, {kTwins, kAssertions, kAssumptions})));
  made.settings.model = Model::Rc11;
  made.settings.reduction = Reduction::Auto;
  made.settings.spurious = dice.oneOf({0U, 0U, 1U});
  return made;
}

Case boundsCase(Dice& dice) {
  if (dice.percent(15)) return exchangesCase(dice);
  Case made = withAnySettings(dice, dice.percent(30) ? generateRetriers(dice) : generateConfirmers(dice));
  made.settings.reduction = dice.percent(50) ? Reduction::Auto : Reduction::Optimal;
  return made;
}

Case reductionsCase(Dice& dice) {
  if (dice.percent(25))
    return withAnySettings(dice, generateCounters(dice, someOf(dice, 30, {kTwins, kAssertions, kLoops})));
  if (dice.percent(20)) return withAnySettings(dice, generateCrowd(dice));
  return withAnySettings(
      dice,
      generate(dice, someOf(dice, 60, {kTwins, kAssertions}) |
                         someOf(dice, 10, {kNestedLocks, kPermits, kWaits, kLoops, kAbandonedThreads})));
}

// The brute force's `atomic::wait` has no first load outside the wait queue, and so other schedules.
Case preemptionsCase(Dice& dice) {
  const unsigned features = dice.percent(50) ? anyFeatures(dice) & ~(kLoops | kAtomicWaits)
                                             : someOf(dice, 30, {kAssertions, kNestedLocks, kTwins});
  Case made = withAnySettings(dice, generate(dice, features));
  made.settings.preemptions = dice.below(4);
  return made;
}

Case explicitCase(Dice& dice) {
  Case made = withAnySettings(
      dice, generate(dice, kPlainAccesses | kSwitchContexts | someOf(dice, 25, {kAssertions, kNestedLocks})));
  made.settings.model = Model::Sc;
  made.settings.switchAt = heddle::SwitchAt::Explicit;
  if (dice.percent(30)) addRule(dice, made, enumerate(made, Switching::Explicit), 0, dice.percent(50));
  return made;
}

Case racyCase(Dice& dice) {
  Case made = withAnySettings(dice, generate(dice, kPlainAccesses | someOf(dice, 25, {kAssertions})));
  made.settings.model = Model::Sc;
  made.settings.races = heddle::Races::Explore;
  return made;
}

Case mixedCase(Dice& dice) {
  const bool explores = dice.percent(20);
  const unsigned plain = explores ? kPlainAccesses : someOf(dice, 15, {kPlainAccesses});
  // The brute force has no failed iterations, and one that acquires can prevent a race.
  const unsigned unsuited = plain != 0 && !explores ? kLoops : 0U;
  Case made = withAnySettings(dice, generate(dice, (anyFeatures(dice) & ~unsuited) | plain));
  if (explores) {
    made.settings.model = Model::Sc;
    made.settings.races = heddle::Races::Explore;
  } else if (dice.percent(50)) {
    addRule(dice, made, enumerate(made, Switching::AtAccesses), 0, dice.percent(60));
  }
  return made;
}

// What the brute force can't count preemptions in: loops, waits on atomics, races and rules.
Case turnsCase(Dice& dice) {
  const unsigned features = anyFeatures(dice) | someOf(dice, 30, {kLoops, kPlainAccesses});
  Case made = dice.percent(25)   ? loopsCase(dice)
              : dice.percent(25) ? mixedCase(dice)
                                 : withAnySettings(dice, generate(dice, features));
  made.settings.preemptions = dice.below(3);
  return made;
}

constexpr auto kFamilies = std::to_array<Family>({
    {"graphs", graphsCase, checkGraphs},
    {"rules", rulesCase, checkBehaviour},
    {"scripts", scriptsCase, checkScripts},
    {"races", racesCase, checkBehaviour, bitOf(KnownEndings)},
    {"blocking", blockingCase, checkBehaviour},
    {"loops", loopsCase, checkBehaviour,
     bitOf(Stutter) | bitOf(Parking) | bitOf(BlockedIterations) | bitOf(StutterCache)},
    {"contenders", contendersCase, checkGraphsOrBehaviour, bitOf(DeferredReads) | bitOf(KnownEndings)},
    {"bounds", boundsCase, checkWriteBounds, bitOf(WriteBounds)},
    {"reductions", reductionsCase, checkReductions,
     bitOf(Symmetry) | bitOf(ReadsFrom) | bitOf(UnorderedAdditions) | bitOf(EqualStores)},
    {"exchanges", exchangesCase, checkReductions, bitOf(BlindFailures)},
    {"preemptions", preemptionsCase, checkPreemptions, bitOf(EquivalentTurns) | bitOf(IdleTurns)},
    {"turns", turnsCase, checkTurns, bitOf(EquivalentTurns) | bitOf(IdleTurns)},
    {"explicit", explicitCase, checkBehaviour},
    {"racy", racyCase, checkBehaviour},
    {"mixed", mixedCase, checkBehaviour},
});

}  // namespace

std::span<const Family> families() { return kFamilies; }

}  // namespace oracle
