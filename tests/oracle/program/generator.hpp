// Random programs of a few threads with a few instructions each.
#pragma once

#include "tests/oracle/program/dice.hpp"
#include "tests/oracle/program/program.hpp"

namespace oracle {

/// What a program may use besides atomics, fences, `choose`, branches, mutexes and nested threads.
enum Feature : unsigned {
  kAssumptions = 1U << 0,
  kAssertions = 1U << 1,
  kPlainAccesses = 1U << 2,  ///< Which may race.
  kPrivatePlainWrites = 1U << 3,
  kSwitchContexts = 1U << 4,
  kAttempts = 1U << 5,  ///< `try_lock` and its kin.
  kWaits = 1U << 6,     ///< On condition variables.
  kPermits = 1U << 7,
  kSharedLocks = 1U << 8,
  kLoops = 1U << 9,
  kWeakExchanges = 1U << 10,
  kTwins = 1U << 11,  ///< Threads that run the same body.
  kAbandonedThreads = 1U << 12,
  kNestedLocks = 1U << 13,
  kAtomicWaits = 1U << 14,
};

Program generate(Dice& dice, unsigned features);

/// A ring of threads, each of which accesses its own variable and then its neighbour's. Such cycles are
/// what tells memory models apart, and `generate` seldom makes one.
Program generateRing(Dice& dice);

/// Three or four threads store to a variable that is loaded once, so its stores may need no order.
Program generateCrowd(Dice& dice);

/// Any program, whose threads also add to a counter. Now and then one could tell the order of the additions.
Program generateCounters(Dice& dice, unsigned features);

/// Writers beside loops whose iterations read twice, so that a later write can rescue a failed one.
Program generateRetriers(Dice& dice);

/// Loops that confirm what they have loaded with a compare-exchange, beside writers. Two may be identical.
Program generateConfirmers(Dice& dice);

/// Updates of one variable, beside compare-exchanges that ignore the value they find.
Program generateExchangers(Dice& dice, unsigned features);

/// Threads that contend for a spin lock or a compare-exchange, and access other atomics on the way.
Program generateContenders(Dice& dice);

/// Threads that hand plain data to each other through atomics and fences whose orders may be too weak.
Program generateHandOver(Dice& dice);

}  // namespace oracle
