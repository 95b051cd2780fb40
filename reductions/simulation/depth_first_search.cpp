#include "reductions/simulation/depth_first_search.hpp"

#include <fmt/core.h>

#include <span>

#include "reductions/deadline.hpp"

namespace heddle::simulation {
namespace {

/// Leaves room for the parts of a search to be added up.
constexpr std::uint64_t kMaxCount = 1'000'000'000'000'000'000;
constexpr std::size_t kDefaultMaxDepth = 2000;
constexpr std::uint64_t kBranchesPerClockReading = 256;

}  // namespace

void DepthFirstSearch::Count::add(const Count& other) {
  executions = std::min(kMaxCount, executions + other.executions);
  dropped = std::min(kMaxCount, dropped + other.dropped);
}

std::size_t maxExhaustiveSteps(const Settings& settings) {
  return settings.maxStepsGiven || settings.maxSteps != Settings().maxSteps ? settings.maxSteps
                                                                            : kDefaultMaxDepth;
}

DepthFirstSearch::DepthFirstSearch(StateSpace& space, const Settings& settings)
    : space_(space),
      reduces_(settings.reduction != Reduction::None),
      keepsGoing_(settings.keepGoing),
      maxDepth_(maxExhaustiveSteps(settings)),
      shallow_(space, maxDepth_),
      stack_(1) {}

DepthFirstSearch::Result DepthFirstSearch::explore(const Frontier& work, const Facts& facts,
                                                   const Slice& slice) {
  assumeFacts(facts);
  const Deadline deadline(slice.seconds);
  Result progress;
  Findings findings(slice.known, keepsGoing_);
  total_ = {};
  std::uint64_t branches = 0;
  bool stops = false;
  const auto isTimeToStop = [&] {
    if (++branches % kBranchesPerClockReading == 0 && slice.executions == 0)
      shallow_.takeShare(stack_[path_.size()].print.low, findings);
    return branches == slice.executions || seenGroups_.facts().size() > facts.size() ||
           !findings.list().empty() || progress.limit || slice.isInterrupted() ||
           (slice.seconds > 0 && branches % kBranchesPerClockReading == 0 && deadline.passed());
  };
  work.forEach([&](const Plan& plan) {
    if (stops) return progress.rest.add(plan);
    follow(plan);
    while (!isPlanDone_ && !stops)
      stops = (advance(slice, findings, progress) || !findings.list().empty()) && isTimeToStop();
    for (std::size_t depth = path_.size() + 1; !isPlanDone_ && depth-- > floor_;) {
      const StackFrame& frame = stack_[depth];
      const auto isLeft = [&](const EnabledStep& option) { return isWanted(frame, option); };
      if (std::ranges::none_of(std::span(frame.enabled).subspan(frame.option), isLeft)) continue;
      Plan rest = planOfPath(depth);
      rest.push_back({.thread = frame.option, .variant = frame.variant});
      progress.rest.add(rest);
    }
  });
  progress.executions = total_.executions;
  progress.dropped = total_.dropped;
  progress.facts = seenGroups_.facts();
  if (progress.limit) {
    progress.rest = {};
    const std::size_t before = findings.list().size();
    const std::size_t steps = searchShortRuns(space_, maxDepth_, findings);
    progress.executions += findings.list().size() - before;
    if (!findings.isFull())
      progress.coverage = fmt::format("Every run was checked for its first {} steps.", steps);
  }
  progress.findings = findings.list();
  return progress;
}

void DepthFirstSearch::assumeFacts(const Facts& facts) {
  // What was counted after a new fact had been seen is void too.
  if (facts != groups_.facts() || facts != seenGroups_.facts()) {
    counted_.clear();
    dropped_.clear();
  }
  groups_ = seenGroups_ = ConflictGroups(facts);
}

void DepthFirstSearch::follow(const Plan& plan) {
  path_.clear();
  stack_[0].state = space_.first();
  open(stack_[0]);
  for (const Decision& decision : plan) {
    StackFrame& frame = stack_[path_.size()];
    if (decision.thread >= frame.enabled.size()) space_.simulation().refuse("the test is not deterministic");
    if (&decision == &plan.back()) {
      frame.option = decision.thread;
      frame.variant = decision.variant;
      frame.isPartial = true;
    } else {
      descend(decision.thread, decision.variant);
      open(stack_[path_.size()]);
    }
  }
  floor_ = path_.size();
  isPlanDone_ = false;
}

void DepthFirstSearch::open(StackFrame& frame) {
  frame.print = space_.fingerprint(frame.state);
  space_.listEnabled(frame.state, frame.enabled);
  frame.option = frame.variant = 0;
  frame.count = {};
  frame.isPartial = false;
  frame.group.reset();
  // Every complete execution has a step of a group that has one due. Nothing outside can change those.
  if (!reduces_ || !frame.enabled.back().step.isLocal()) return;
  frame.group = groups_.of(std::ranges::find_if(frame.enabled, &EnabledStep::isDue)->step.node);
}

bool DepthFirstSearch::isInGroup(const StackFrame& frame, const EnabledStep& option) const {
  return !frame.group || groups_.of(option.step.node) == *frame.group;
}

bool DepthFirstSearch::isWanted(const StackFrame& frame, const EnabledStep& option) const {
  if (!option.step.isLocal()) return true;
  const bool asleep = option.step.kind == StepKind::Deliver ? frame.state.network[option.message].asleep
                                                            : frame.state.nodes[option.step.node].asleep;
  return !asleep && isInGroup(frame, option);
}

const Transition& DepthFirstSearch::descend(std::uint32_t option, std::uint32_t variant) {
  if (stack_.size() == path_.size() + 1) stack_.emplace_back();
  StackFrame& frame = stack_[path_.size()];
  const EnabledStep& chosen = frame.enabled[option];
  const std::vector<Transition>& transitions = space_.transitions(frame.state, chosen, path_);
  const Transition& transition = transitions.at(variant);
  frame.taken = {.thread = option, .variant = variant};
  const bool isLast = variant + 1 == transitions.size();
  frame.option = isLast ? option + 1 : option;
  frame.variant = isLast ? 0 : variant + 1;
  if (transition.ending == Ending::GoesOn) {
    State& next = stack_[path_.size() + 1].state;
    next = frame.state;
    if (reduces_ && chosen.step.isLocal()) updateSleepSet(frame, option, transition, next);
    StateSpace::apply(next, chosen, transition);
  }
  path_.push_back({chosen.step, &transition});
  return transition;
}

void DepthFirstSearch::updateSleepSet(const StackFrame& frame, std::uint32_t option, const Transition& taken,
                                      State& next) {
  const auto asleep = [&](const EnabledStep& other) -> bool& {
    return other.step.kind == StepKind::Deliver ? next.network[other.message].asleep
                                                : next.nodes[other.step.node].asleep;
  };
  for (const EnabledStep& earlier : std::span(frame.enabled).first(option)) {
    if (isInGroup(frame, earlier)) asleep(earlier) = true;
  }
  if (!taken.mayWriteHistory) return;
  for (const EnabledStep& other : frame.enabled) {
    if (other.step.isLocal() && asleep(other) &&
        space_.transitions(frame.state, other, path_)[0].mayWriteHistory)
      asleep(other) = false;
  }
}

bool DepthFirstSearch::advance(const Slice& slice, Findings& findings, Progress& progress) {
  StackFrame& frame = stack_[path_.size()];
  while (frame.option < frame.enabled.size() && !isWanted(frame, frame.enabled[frame.option])) ++frame.option;
  if (frame.option == frame.enabled.size()) {
    if (!frame.isPartial) remember(frame);
    isPlanDone_ = path_.size() == floor_;
    if (isPlanDone_) return false;
    path_.pop_back();
    stack_[path_.size()].count.add(frame.count);
    return frame.count.executions == 0;
  }

  const Transition& transition = descend(frame.option, frame.variant);
  learnGroups(path_.back());
  note(transition.failures, findings);
  if (transition.ending != Ending::GoesOn) {
    endBranch(transition.ending == Ending::Dropped ? Count{0, 1} : Count{1, 0});
    return true;
  }
  StackFrame& next = stack_[path_.size()];
  // A bounded slice must do the same whatever this worker has seen before.
  if (const auto known = recall(space_.fingerprint(next.state)); known && slice.executions == 0) {
    endBranch(*known);
    return true;
  }
  note(space_.checkRules(next.state, path_), findings);
  for (const int node : space_.watchedNodes()) seenGroups_.join(kHistory, node);
  if (findings.isFull()) {
    endBranch({1, 0});
    return true;
  }
  open(next);
  ++progress.states;
  if (path_.size() <= maxDepth_ || next.enabled[0].step.kind == StepKind::Resume) return false;
  space_.visit(path_);
  progress.limit = "An execution " + space_.simulation().describeUnrest();
  return true;
}

void DepthFirstSearch::endBranch(const Count& count) {
  path_.pop_back();
  stack_[path_.size()].count.add(count);
  total_.add(count);
}

void DepthFirstSearch::remember(const StackFrame& frame) {
  counted_.put(frame.print, frame.count.executions);
  if (frame.count.dropped > 0) dropped_.put(frame.print, frame.count.dropped);
}

std::optional<DepthFirstSearch::Count> DepthFirstSearch::recall(const Fingerprint& print) const {
  const std::uint64_t* executions = counted_.find(print);
  if (executions == nullptr) return std::nullopt;
  const std::uint64_t* dropped = dropped_.find(print);
  return Count{*executions, dropped == nullptr ? 0 : *dropped};
}

void DepthFirstSearch::note(const std::vector<Failure>& failures, Findings& findings) const {
  if (!failures.empty()) findings.add(failures, planOfPath(path_.size()));
}

void DepthFirstSearch::learnGroups(const Move& move) {
  if (!move.step.isLocal()) return;
  for (const Message& message : move.transition->sent) seenGroups_.join(move.step.node, message.to);
  if (move.transition->mayWriteHistory) seenGroups_.join(kHistory, move.step.node);
  const Ending ending = move.transition->ending;
  if (ending != Ending::GoesOn && (ending != Ending::Failed || keepsGoing_)) {
    seenGroups_.joinAll();
  }
}

Plan DepthFirstSearch::planOfPath(std::size_t moves) const {
  Plan plan;
  for (std::size_t depth = 0; depth < moves; ++depth) plan.push_back(stack_[depth].taken);
  return plan;
}

double DepthFirstSearch::estimate(const Frontier& work, const Facts& facts, double seconds) {
  assumeFacts(facts);
  const Deadline deadline(seconds);
  double sum = 0;
  std::uint64_t rounds = 0;
  do {
    ++rounds;
    std::uint64_t plans = 0;
    work.forEach([&](const Plan& plan) {
      follow(plan);
      sum += sample(mix(rounds, ++plans));
    });
  } while (!deadline.passed());
  return sum / static_cast<double>(rounds);
}

// Knuth's estimate: the product of the numbers of moves along one random path.
double DepthFirstSearch::sample(std::uint64_t seed) {
  double paths = 1;
  while (path_.size() <= maxDepth_) {
    const StackFrame& frame = stack_[path_.size()];
    if (const std::uint64_t* known = counted_.find(frame.print); known != nullptr && !frame.isPartial) {
      return paths * static_cast<double>(*known);
    }
    std::vector<Decision> moves;
    for (std::uint32_t option = frame.option; option < frame.enabled.size(); ++option) {
      if (!isWanted(frame, frame.enabled[option])) continue;
      const std::size_t variants = space_.transitions(frame.state, frame.enabled[option], path_).size();
      for (std::uint32_t variant = option == frame.option ? frame.variant : 0; variant < variants;
           ++variant) {
        moves.push_back({.thread = option, .variant = variant});
      }
    }
    if (moves.empty()) return 0;
    paths *= static_cast<double>(moves.size());
    const Decision move = moves[mix(seed, path_.size()) % moves.size()];
    const Ending ending = descend(move.thread, move.variant).ending;
    if (ending != Ending::GoesOn) return ending == Ending::Dropped ? 0 : paths;
    open(stack_[path_.size()]);
  }
  return paths;
}

}  // namespace heddle::simulation
