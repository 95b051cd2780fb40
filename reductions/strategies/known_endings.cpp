#include "reductions/strategies/known_endings.hpp"

#include <algorithm>

namespace heddle {
namespace {

/// Each request may meet this many new endings, and so many more for each known one, before it stops looking.
constexpr std::int64_t kFirstCredit = 200;
constexpr std::int64_t kCreditForKnown = 2;
/// More accesses before the last join would take as long to check as to run.
constexpr std::size_t kMostAccesses = 1024;
constexpr std::size_t kMostEndings = 256;

}  // namespace

void KnownEndings::begin(const Results& results) {
  if (results.knownFacts() != facts_) {
    facts_ = results.knownFacts();
    known_.clear();
    endings_.clear();
  }
  const Settings& settings = execution_.settings();
  const bool needsAllEvents = results.isTrial() || !settings.graphsFile.empty() || settings.patience;
  credit_ = needsAllEvents || execution_.splitsLocations() ? 0 : kFirstCredit;
  longestRun_ = results.longestRun();
}

// A file that the test writes may be meant as a log of all executions.
bool KnownEndings::isInReach() const {
  const Program& program = execution_.program();
  return execution_.graph().threads() <= Clock::kDenseThreads && execution_.uses(Pruning::KnownEndings) &&
         !execution_.status().readsClock && !execution_.view().changesFiles && !program.hasClockMoved() &&
         program.stateOutsideFingerprint() == nullptr;
}

bool KnownEndings::isKnown(const ThreadView& joiner, std::size_t alternatives) {
  const Graph& graph = execution_.graph();
  if (credit_ <= 0 || isWatching() || execution_.view().observer != nullptr ||
      execution_.findLiveThread([&](const ThreadView& other) { return &other != &joiner; }) != nullptr ||
      !isInReach())
    return false;
  start_ = graph.size();
  joinersLast_ = joiner.epoch;
  unjoined_ = unjoinedBy(joiner);
  state_ =
      execution_.program().fingerprint().add(std::uint64_t{graph.spuriousEvents()} << 32 | graph.stalls());
  if (const std::uint64_t* index = known_.find(state_); index != nullptr && fits(endings_[*index], joiner)) {
    credit_ += kCreditForKnown;
    execution_.countUse(Pruning::KnownEndings);
    return true;
  }
  --credit_;
  joiner_ = &joiner;
  alternatives_ = alternatives;
  accesses_.clear();
  execution_.view().observer = this;
  return false;
}

std::uint32_t KnownEndings::unjoinedBy(const ThreadView& joiner) const {
  const Graph& graph = execution_.graph();
  const EventId* known = graph.happensBefore(joiner.epoch).words();
  std::uint32_t unjoined = 0;
  for (ThreadId other = graph.threads(); other-- != 0;)
    unjoined = 2 * unjoined + (known[other] < graph.last(other) ? 1 : 0);
  return unjoined & ~(1U << joiner.id);
}

std::uint32_t KnownEndings::joinedUpTo(EventId last) const {
  const Graph& graph = execution_.graph();
  std::uint32_t joined = 0;
  for (EventId id = start_ + 1; id <= last && graph[id].kind == OpKind::Join; ++id)
    joined |= 1U << graph[graph[id].source].thread();
  return joined;
}

bool KnownEndings::mayRace(const Access& access, const ThreadView& joiner) const {
  const Clock known = execution_.graph().happensBefore(joinersLast_);
  return execution_.program().isTouched(joiner, {access.begin, access.end},
                                        [&](ThreadId other, EventId step) {
                                          return (access.joined >> other & 1) == 0 && step >= known[other];
                                        });
}

bool KnownEndings::fits(const Ending& ending, const ThreadView& joiner) const {
  return (unjoined_ & ~ending.joined) == 0 && start_ + ending.events < longestRun_ &&
         std::ranges::none_of(ending.accesses, [&](const Access& access) { return mayRace(access, joiner); });
}

// Most need no join, as those of the threads' handles don't, and can then be checked together.
void KnownEndings::onAccess(const MemoryAccess& made) {
  if (execution_.graph()[execution_.size()].kind != OpKind::Join || accesses_.size() == kMostAccesses) return;
  const std::uint32_t joined = joinedUpTo(execution_.size());
  if ((unjoined_ & ~joined) == 0 || execution_.graph().threads() != execution_.graph()[start_].threads)
    return;
  Access access{made.address, made.address + made.size};
  if (mayRace(access, *joiner_)) access.joined = joined;
  accesses_.push_back(access);
}

std::optional<KnownEndings::Ending> KnownEndings::watchedEnding() const {
  Ending ending{.joined = joinedUpTo(execution_.size()), .events = execution_.size() - start_};
  if ((unjoined_ & ~ending.joined) != 0 || accesses_.size() == kMostAccesses) return std::nullopt;
  std::vector<Access> sorted = accesses_;
  std::ranges::sort(sorted);
  for (const Access& access : sorted) {
    Access* last = ending.accesses.empty() ? nullptr : &ending.accesses.back();
    if (last != nullptr && last->joined == access.joined && last->end >= access.begin) {
      last->end = std::max(last->end, access.end);
    } else {
      ending.accesses.push_back(access);
    }
  }
  return ending;
}

// Whether a write keeps within its bound depends on the writes before it.
void KnownEndings::finish(bool isClean, std::size_t alternatives) {
  if (!isWatching()) return;
  const auto writes = execution_.graph().allWrites();
  const bool mayBreakBound =
      !execution_.writeBounds().bounds.empty() && !writes.empty() && writes.back() > start_;
  const bool isReusable =
      isClean && execution_.status().exited && alternatives == alternatives_ && !mayBreakBound && isInReach();
  if (const std::optional<Ending> ending = isReusable ? watchedEnding() : std::nullopt) {
    const std::size_t index = std::ranges::find(endings_, *ending) - endings_.begin();
    if (index == endings_.size() && index < kMostEndings) endings_.push_back(*ending);
    if (index < endings_.size()) known_.put(state_, index);
  }
  joiner_ = nullptr;
  execution_.view().observer = nullptr;
}

}  // namespace heddle
