// Starts the test, for a worker or for a direct run.
#pragma once

#include <memory>

#include "explorer/worker/started_test.hpp"
#include "runtime/host/host.hpp"

namespace heddle {

/// The part of `launch` that is the same for every test, which may be done beforehand. Throws `Uncheckable`.
void load(const Settings& settings, Purpose purpose);
/// Runs the program up to its first decision. Call once. Throws `Uncheckable`.
std::unique_ptr<StartedTest> launch(const Assignment& assignment, Purpose purpose);

/// Adds what the test's runs have left in this process: goals, notices and the sites of memory orders.
void addKnowledgeOfProcess(Tally& tally);
/// Adds the caveats and bounds that the runtime has noted so far.
void addNotices(Tally& tally);

/// The binary was started without `explorer`.
[[noreturn]] void runDirectly();

}  // namespace heddle
