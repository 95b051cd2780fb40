#include "explorer/coordinator/search_start.hpp"

#include <deque>
#include <tuple>

#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/files.hpp"
#include "runtime/vocabulary/shared_files.hpp"

namespace heddle {
namespace {

constexpr std::size_t kExecutionsPerShard = 200;
constexpr std::size_t kMaxDecisionsHeld = 1'000'000;

/// Shards can't talk to each other, so each runs the same first executions, one by one, and arrives at the
/// same subtrees. Their sizes differ wildly. Breadth first evens them out better than shortest plan first.
std::optional<Frontier> divide(Pool& pool, TestState& test, std::uint32_t shards, const Stop& stop) {
  std::deque<Plan> unopened(1);
  std::size_t decisionsHeld = 0;
  for (std::size_t run = 0; run < kExecutionsPerShard * shards; ++run) {
    if (unopened.empty() || decisionsHeld > kMaxDecisionsHeld || test.endedByFinding()) break;
    Work oldest;
    oldest.frontier.add(unopened.back());
    decisionsHeld -= unopened.back().size();
    unopened.pop_back();
    const auto progress = pool.ask<reply::Progress>(test.explore(test.main, std::move(oldest), 0, 1), stop);
    if (!progress.findings.empty()) pool.terminate(0);
    if (!test.absorb(test.main, progress)) return std::nullopt;
    progress.rest.frontier.forEach([&](const Plan& plan) {
      unopened.push_front(plan);
      decisionsHeld += plan.size();
    });
  }
  Frontier frontier;
  for (const Plan& plan : unopened) frontier.add(plan);
  return frontier;
}

std::uint64_t checksumOf(const Work& work, const Facts& facts) {
  const Bytes bytes = encode(request::Explore{work, facts});
  return checksum({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

using Fingerprints = std::pair<reply::Fingerprint, reply::Fingerprint>;

// The worker that stays comes last, so that the files which it has made are still its own.
Fingerprints askInTurn(Pool& pool, const request::Probe& probe, const Stop& stop) {
  auto first = pool.askEach(1, 2, probe, stop).front().take<reply::Fingerprint>();
  return {std::move(first), pool.askEach(0, 1, probe, stop).front().take<reply::Fingerprint>()};
}

// At once the two could be in each other's files, so they stop short of changing any.
Fingerprints askTwo(Pool& pool, const Assignment& assignment, const Stop& stop) {
  if (pool.slots() == 1) return askInTurn(pool, {}, stop);
  std::vector<Response> responses = pool.askEach(0, 2, request::Probe{.mayChangeFiles = false}, stop);
  const auto wouldChangeFile = [](const Response& response) {
    const auto* failure = std::get_if<reply::Failure>(&response.reply.value());
    return failure != nullptr && failure->message == kWouldChangeFile;
  };
  if (std::ranges::none_of(responses, wouldChangeFile))
    return {responses[0].take<reply::Fingerprint>(), responses[1].take<reply::Fingerprint>()};
  pool.assign(assignment);
  return askInTurn(pool, {}, stop);
}

bool agree(const reply::Fingerprint& one, const reply::Fingerprint& other) {
  return one.hash == other.hash && one.steps == other.steps && one.settings == other.settings;
}

}  // namespace

void probe(Pool& pool, const Assignment& assignment, TestState& test, const Stop& stop) {
  pool.assign(assignment);
  auto [one, other] = askTwo(pool, assignment, stop);
  // The first may only have met other files than those that every run leaves.
  if (!agree(one, other) && one.changesFiles) {
    pool.assign(assignment);
    std::tie(one, other) = askInTurn(pool, {}, stop);
  }
  if (one.steps != other.steps) askInTurn(pool, {other.steps}, stop);
  if (!agree(one, other)) {
    throw CheckError(
        "the test is not deterministic: two processes ran the same schedule and behaved differently.\n"
        "Look for a process id, a file, a hardware counter or a random seed that the test depends on.");
  }
  Settings settings = one.settings.value_or(assignment.settings);
  // --simulate is for a binary's simulations, and must not hide the model under which its other tests run.
  if (!one.settings) settings.simulate.reset();
  if (settings != assignment.settings) pool.assign({assignment.test, settings});
  if (pool.slots() == 1) pool.terminate(1);
  test.main.settings = settings;
  test.probedSteps = one.steps.size();
}

void begin(Pool& pool, TestState& test, Shard shard, const Stop& stop) {
  SearchState& state = test.main;
  state.tally = {};
  Work work = state.whole();
  if (shard.count > 1 && !state.sampled()) {
    std::optional<Frontier> frontier = divide(pool, test, shard.count, stop);
    if (!frontier) return;
    work.frontier = std::move(*frontier);
    // The executions that all shards have run count once.
    if (shard.index > 1) state.tally.executions = state.tally.blocked = state.tally.dropped = 0;
  }
  state.division = checksumOf(work, state.facts);
  if (Work own = split(work, shard.count)[shard.index - 1]; !own.empty()) state.pending = {std::move(own)};
  state.begun = true;
}

}  // namespace heddle
