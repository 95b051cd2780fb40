#include "explorer/simulation/search.hpp"

#include <fmt/core.h>

#include "explorer/simulation/deadline.hpp"
#include "explorer/simulation/shallow_search.hpp"

namespace heddle::simulation {
namespace {

/// Leaves room for the parts of a search to be added up.
constexpr std::uint64_t kMaxCount = 1'000'000'000'000'000'000;
constexpr std::size_t kDefaultMaxDepth = 2000;
constexpr std::uint64_t kBranchesPerClockReading = 256;

}  // namespace

void Search::Count::add(const Count& other) {
  executions = std::min(kMaxCount, executions + other.executions);
  dropped = std::min(kMaxCount, dropped + other.dropped);
}

std::size_t maxExhaustiveSteps(const Settings& settings) {
  return settings.maxSteps == Settings().maxSteps ? kDefaultMaxDepth : settings.maxSteps;
}

Search::Search(Runner& runner, StateSpace& space, const Settings& settings)
    : runner_(runner),
      space_(space),
      reduces_(settings.reduction != Reduction::None),
      keepsGoing_(settings.keepGoing),
      maxDepth_(maxExhaustiveSteps(settings)),
      levels_(1) {}

reply::Progress Search::explore(const request::Explore& request) {
  assumeFacts(request.facts);
  const Deadline deadline(request.seconds);
  reply::Progress progress;
  total_ = {};
  std::uint64_t branches = 0;
  bool stops = false;
  const auto isTimeToStop = [&] {
    ++branches;
    return branches == request.executions || seenGroups_.facts().size() > request.facts.size() ||
           !progress.findings.empty() || !progress.tally.limits.empty() || handBackWanted() ||
           (request.seconds > 0 && branches % kBranchesPerClockReading == 0 && deadline.hasPassed());
  };
  request.work.frontier.forEach([&](const Plan& plan) {
    if (stops) return progress.rest.frontier.add(plan);
    follow(plan);
    while (!isPlanDone_ && !stops)
      stops = (advance(request, progress) || !progress.findings.empty()) && isTimeToStop();
    for (std::size_t depth = path_.size() + 1; !isPlanDone_ && depth-- > floor_;) {
      const Level& level = levels_[depth];
      const auto isLeft = [&](const Offer& offer) { return isWanted(level, offer); };
      if (std::ranges::none_of(std::span(level.offers).subspan(level.offer), isLeft)) continue;
      Plan rest = planOfPath(depth);
      rest.push_back({.thread = level.offer, .variant = level.variant});
      progress.rest.frontier.add(rest);
    }
  });
  progress.tally.executions = total_.executions;
  progress.tally.blocked = progress.tally.dropped = total_.dropped;
  progress.facts = seenGroups_.facts();
  if (progress.tally.limits.empty()) return progress;

  progress.rest = {};
  const std::size_t steps = searchShortRuns(space_, maxDepth_, keepsGoing_, request, progress);
  if (progress.findings.empty() || keepsGoing_) {
    progress.tally.assumptions.insert(fmt::format("Every run was checked for its first {} steps.", steps));
  }
  return progress;
}

void Search::assumeFacts(const Facts& facts) {
  // What was counted after a new fact had been seen is void too.
  if (facts != groups_.facts() || facts != seenGroups_.facts()) {
    counted_.clear();
    dropped_.clear();
  }
  groups_ = seenGroups_ = Groups(facts);
}

void Search::follow(const Plan& plan) {
  path_.clear();
  levels_[0].state = space_.first();
  open(levels_[0]);
  for (const Decision& decision : plan) {
    Level& level = levels_[path_.size()];
    if (decision.thread >= level.offers.size()) throw Uncheckable("the test is not deterministic");
    if (&decision == &plan.back()) {
      level.offer = decision.thread;
      level.variant = decision.variant;
      level.isPartial = true;
    } else {
      descend(decision.thread, decision.variant);
      open(levels_[path_.size()]);
    }
  }
  floor_ = path_.size();
  isPlanDone_ = false;
}

void Search::open(Level& level) {
  level.print = space_.fingerprint(level.state);
  space_.offer(level.state, level.offers);
  level.offer = level.variant = 0;
  level.count = {};
  level.isPartial = false;
  level.group.reset();
  // Every complete execution has a step of a group that has one due. Nothing outside can change those.
  if (!reduces_ || !level.offers.back().step.isLocal()) return;
  level.group = groups_.of(std::ranges::find_if(level.offers, &Offer::isDue)->step.node);
}

bool Search::isInGroup(const Level& level, const Offer& offer) const {
  return !level.group || groups_.of(offer.step.node) == *level.group;
}

bool Search::isWanted(const Level& level, const Offer& offer) const {
  if (!offer.step.isLocal()) return true;
  const bool asleep = offer.step.kind == StepKind::Deliver ? level.state.mail[offer.letter].asleep
                                                           : level.state.nodes[offer.step.node].asleep;
  return !asleep && isInGroup(level, offer);
}

const Transition& Search::descend(std::uint32_t offer, std::uint32_t variant) {
  if (levels_.size() == path_.size() + 1) levels_.emplace_back();
  Level& level = levels_[path_.size()];
  const Offer& chosen = level.offers[offer];
  const std::vector<Transition>& transitions = space_.transitions(level.state, chosen, path_);
  const Transition& transition = transitions.at(variant);
  level.taken = {.thread = offer, .variant = variant};
  const bool isLast = variant + 1 == transitions.size();
  level.offer = isLast ? offer + 1 : offer;
  level.variant = isLast ? 0 : variant + 1;
  path_.push_back({chosen.step, &transition});
  if (transition.ending != Transition::Ending::GoesOn) return transition;

  State& next = levels_[path_.size()].state;
  next = level.state;
  for (const Offer& earlier : std::span(level.offers).first(reduces_ && chosen.step.isLocal() ? offer : 0)) {
    if (!isInGroup(level, earlier)) continue;
    (earlier.step.kind == StepKind::Deliver ? next.mail[earlier.letter].asleep
                                            : next.nodes[earlier.step.node].asleep) = true;
  }
  StateSpace::apply(next, chosen, transition);
  return transition;
}

bool Search::advance(const request::Explore& request, reply::Progress& progress) {
  Level& level = levels_[path_.size()];
  while (level.offer < level.offers.size() && !isWanted(level, level.offers[level.offer])) ++level.offer;
  if (level.offer == level.offers.size()) {
    if (!level.isPartial) remember(level);
    isPlanDone_ = path_.size() == floor_;
    if (isPlanDone_) return false;
    path_.pop_back();
    levels_[path_.size()].count.add(level.count);
    return level.count.executions == 0;
  }

  const Transition& transition = descend(level.offer, level.variant);
  learnGroups(path_.back());
  note(transition.findings, request, progress);
  if (transition.ending != Transition::Ending::GoesOn) {
    endBranch(transition.ending == Transition::Ending::Dropped ? Count{0, 1} : Count{1, 0});
    return true;
  }
  Level& next = levels_[path_.size()];
  // A bounded request must do the same whatever this worker has seen before.
  if (const auto known = recall(space_.fingerprint(next.state)); known && request.executions == 0) {
    endBranch(*known);
    return true;
  }
  note(space_.judge(next.state, path_), request, progress);
  for (const int node : space_.watchedNodes()) seenGroups_.join(space_.watchedNodes().front(), node);
  if (!progress.findings.empty() && !keepsGoing_) {
    endBranch({1, 0});
    return true;
  }
  open(next);
  if (path_.size() <= maxDepth_ || next.offers[0].step.kind == StepKind::Resume) return false;
  space_.visit(path_);
  progress.tally.limits.insert("An execution " + runner_.describeUnrest());
  return true;
}

void Search::endBranch(const Count& count) {
  path_.pop_back();
  levels_[path_.size()].count.add(count);
  total_.add(count);
}

void Search::remember(const Level& level) {
  counted_.put(level.print, level.count.executions);
  if (level.count.dropped > 0) dropped_.put(level.print, level.count.dropped);
}

std::optional<Search::Count> Search::recall(const Fingerprint& print) const {
  const std::uint64_t* executions = counted_.find(print);
  if (executions == nullptr) return std::nullopt;
  const std::uint64_t* dropped = dropped_.find(print);
  return Count{*executions, dropped == nullptr ? 0 : *dropped};
}

void Search::note(const std::vector<Finding>& findings, const request::Explore& request,
                  reply::Progress& progress) {
  for (const Finding& finding : findings) {
    if (!keepsGoing_ && !progress.findings.empty()) return;
    const std::size_t before = progress.findings.size();
    report(finding, request, progress);
    if (progress.findings.size() > before) progress.findings.back().plan = planOfPath(path_.size());
  }
}

void Search::learnGroups(const Move& move) {
  if (!move.step.isLocal()) return;
  for (const Letter& letter : move.transition->sent) seenGroups_.join(move.step.node, letter.to);
  const Transition::Ending ending = move.transition->ending;
  if (ending != Transition::Ending::GoesOn && (ending != Transition::Ending::Failed || keepsGoing_)) {
    seenGroups_.joinAll();
  }
}

Plan Search::planOfPath(std::size_t moves) const {
  Plan plan;
  for (std::size_t depth = 0; depth < moves; ++depth) plan.push_back(levels_[depth].taken);
  return plan;
}

reply::Forecast Search::estimate(const request::Estimate& request) {
  assumeFacts(request.facts);
  const Deadline deadline(request.seconds);
  double sum = 0;
  std::uint64_t rounds = 0;
  do {
    ++rounds;
    std::uint64_t plans = 0;
    request.work.frontier.forEach([&](const Plan& plan) {
      follow(plan);
      sum += sample(mix(rounds, ++plans));
    });
  } while (!deadline.hasPassed());
  return {sum / static_cast<double>(rounds)};
}

// Knuth's estimate: the product of the numbers of moves along one random path.
double Search::sample(std::uint64_t seed) {
  double paths = 1;
  while (path_.size() <= maxDepth_) {
    const Level& level = levels_[path_.size()];
    if (const std::uint64_t* known = counted_.find(level.print); known != nullptr && !level.isPartial) {
      return paths * static_cast<double>(*known);
    }
    std::vector<Decision> moves;
    for (std::uint32_t offer = level.offer; offer < level.offers.size(); ++offer) {
      if (!isWanted(level, level.offers[offer])) continue;
      const std::size_t variants = space_.transitions(level.state, level.offers[offer], path_).size();
      for (std::uint32_t variant = offer == level.offer ? level.variant : 0; variant < variants; ++variant) {
        moves.push_back({.thread = offer, .variant = variant});
      }
    }
    if (moves.empty()) return 0;
    paths *= static_cast<double>(moves.size());
    const Decision move = moves[mix(seed, path_.size()) % moves.size()];
    const Transition::Ending ending = descend(move.thread, move.variant).ending;
    if (ending != Transition::Ending::GoesOn) return ending == Transition::Ending::Dropped ? 0 : paths;
    open(levels_[path_.size()]);
  }
  return paths;
}

}  // namespace heddle::simulation
