#include "reductions/simulation/state_space.hpp"

#include <fmt/core.h>

namespace heddle::simulation {
namespace {

constexpr std::size_t kMaxTransitionsOfStep = 1'000'000;
/// Of running the test's code, against looking a transition up.
constexpr std::uint64_t kEffortOfStep = 8;
/// In place of the effects of a cause: they are found under the cause and the history together.
constexpr std::uint64_t kDependsOnHistory = std::uint64_t{1} << 63;

Fingerprint markedAsleep(const Fingerprint& print, bool asleep) {
  return asleep ? Fingerprint{print.high * 3 + 1, print.low * 5 + 2} : print;
}

/// The index in `views` of the one with this fingerprint, where `view` is added if it is new.
template <typename View>
std::uint32_t intern(FingerprintMap& names, std::vector<View>& views, const Fingerprint& print, View view) {
  if (const std::uint64_t* known = names.find(print)) return static_cast<std::uint32_t>(*known);
  names.put(print, views.size());
  views.push_back(std::move(view));
  return static_cast<std::uint32_t>(views.size() - 1);
}

}  // namespace

StateSpace::StateSpace(Simulation& simulation)
    : simulation_(simulation), isFifo_(simulation.hasFifoLinks()), tests_(1), judgements_(1) {}

void StateSpace::listEnabled(const State& state, std::vector<EnabledStep>& enabled) const {
  const TestView& test = tests_[state.test];
  const auto canPlace = [&](StepKind kind) { return state.left.affords(kind, test.cutOff); };
  enabled.clear();
  for (int node = 0; node < std::ssize(state.nodes); ++node) {
    const NodeSnapshot& view = nodes_[state.nodes[node].state];
    if (view.status == NodeStatus::Starting) {
      enabled.push_back({{StepKind::Start, node}});
      continue;
    }
    addDeliveries(state, node, enabled);
    for (const auto& [number, deadline] : view.timers) {
      if (deadline <= test.until) enabled.push_back({{StepKind::Fire, node, kTest, number}});
    }
    if (view.status == NodeStatus::Running && canPlace(StepKind::Crash))
      enabled.push_back({{StepKind::Crash, node}});
    if (view.status == NodeStatus::Crashed && canPlace(StepKind::Restart))
      enabled.push_back({{StepKind::Restart, node}});
  }
  if (test.hasActionDue) enabled.push_back({{StepKind::Act}});
  if (std::ranges::none_of(enabled, &EnabledStep::isDue)) enabled.push_back({{StepKind::Resume}});
  if (canPlace(StepKind::Heal)) enabled.push_back({{StepKind::Heal}});
  if (!canPlace(StepKind::Partition)) return;
  for (std::uint32_t cutOff = 2; cutOff < simulation_.partitionLimit(state.nodes.size()); cutOff += 2) {
    enabled.push_back({{.kind = StepKind::Partition, .index = cutOff}});
  }
}

void StateSpace::addDeliveries(const State& state, int node, std::vector<EnabledStep>& enabled) const {
  const std::size_t first = enabled.size();
  for (std::uint32_t index = 0; index < state.network.size(); ++index) {
    const Message& message = state.network[index];
    if (message.to != node) continue;
    std::uint32_t elders = 0;
    for (std::size_t other = first; other < enabled.size(); ++other)
      elders += enabled[other].step.from == message.from;
    if (elders > 0 && isFifo_) continue;
    enabled.push_back({{StepKind::Deliver, node, message.from, elders}, index});
  }
}

const std::vector<Transition>& StateSpace::transitions(const State& state, const EnabledStep& option,
                                                       const Path& path) {
  const Step& step = option.step;
  ++effort_;
  Fingerprint cause;
  cause.add(std::uint64_t{state.test} << 8 | static_cast<unsigned>(step.kind));
  cause.add(static_cast<std::uint64_t>(state.left.drops) << 32 |
            static_cast<unsigned>(state.left.duplicates));
  const std::uint64_t input =
      step.kind == StepKind::Deliver ? state.network[option.message].content : step.index;
  cause.add(input << 32 | (step.isLocal() ? state.nodes[step.node].state : 0));
  if (!step.isLocal()) {
    for (const NodeSlot& node : state.nodes) cause.add(node.state);
    cause.add(state.history);
  }
  const auto withHistory = [&] { return Fingerprint(cause).add(state.history); };
  const std::uint64_t* known = causes_.find(cause);
  if (known != nullptr && *known == kDependsOnHistory) known = causes_.find(withHistory());
  if (known != nullptr) return effects_[*known];

  std::vector<Transition> learnt;
  std::vector<std::uint64_t> answers;
  do {
    if (learnt.size() == kMaxTransitionsOfStep) {
      simulation_.refuse(fmt::format("a step of {} can turn out in more than a million ways",
                                     simulation_.nameOf(step.node)));
    }
    visit(path);
    answers_.expect(answers, state.left);
    learnt.push_back(learn(state, step, cause));
    answers = answers_.next();
  } while (!answers.empty());
  const bool mayWriteHistory = step.isLocal() && std::ranges::any_of(learnt, &Transition::mayWriteHistory);
  for (Transition& transition : learnt) transition.mayWriteHistory = mayWriteHistory;
  if (mayWriteHistory) causes_.put(cause, kDependsOnHistory);
  causes_.put(mayWriteHistory ? withHistory() : cause, effects_.size());
  const std::vector<Transition>& kept = effects_.emplace_back(std::move(learnt));
  isPositioned_ = true;
  position_.push_back({step, &kept.back()});
  return kept;
}

Transition StateSpace::learn(const State& state, const Step& step, const Fingerprint& cause) {
  const std::size_t failures = simulation_.failures();
  isPositioned_ = false;
  take(step);
  Transition transition{.answers = answers_.given(),
                        .ending = simulation_.ending(),
                        .drops = answers_.drops(),
                        .duplicates = answers_.duplicates(),
                        .test = state.test,
                        .mayWriteHistory = simulation_.stepWroteHistory(),
                        .failures = failuresSince(failures)};
  if (transition.ending != Ending::GoesOn) return transition;
  for (MessageSnapshot& sent : simulation_.sentByLastStep()) {
    const Fingerprint print = sent.print.add('m');
    transition.sent.push_back({intern(names_, contents_, print, print), sent.from, sent.to});
  }
  if (transition.mayWriteHistory || !step.isLocal()) {
    const Fingerprint print = simulation_.fingerprintOfHistory().add('h');
    transition.history = intern(names_, histories_, print, print);
  }
  if (step.isLocal()) {
    transition.nodes = {learnNode(step.node)};
    return transition;
  }
  for (int node = 0; node < simulation_.nodes(); ++node) transition.nodes.push_back(learnNode(node));
  Fingerprint past = step.kind == StepKind::Resume ? cause : tests_[state.test].past;
  if (step.kind == StepKind::Resume) {
    for (const std::uint64_t answer : transition.answers) past.add(answer);
  }
  transition.test = learnTest(past);
  return transition;
}

std::uint32_t StateSpace::learnNode(int node) {
  NodeSnapshot snapshot = simulation_.snapshotOfNode(node);
  const Fingerprint print = snapshot.print.add('n');
  return intern(names_, nodes_, print, std::move(snapshot));
}

std::uint32_t StateSpace::learnTest(const Fingerprint& past) {
  TestView view{simulation_.snapshotOfTest(), past};
  const Fingerprint print = view.print.add(past).add('t');
  return intern(names_, tests_, print, view);
}

void StateSpace::apply(State& state, const EnabledStep& option, const Transition& transition) {
  const Step& step = option.step;
  if (step.kind == StepKind::Deliver) state.network.erase(state.network.begin() + option.message);
  if (step.isLocal()) {
    state.nodes[step.node] = {transition.nodes[0]};
  } else {
    state.nodes.clear();
    for (const std::uint32_t node : transition.nodes) state.nodes.push_back({node});
  }
  for (Message& message : state.network) message.asleep &= step.isLocal() && message.to != step.node;
  state.network.insert(state.network.end(), transition.sent.begin(), transition.sent.end());
  state.test = transition.test;
  state.history = transition.history.value_or(state.history);
  state.left.drops -= transition.drops;
  state.left.duplicates -= transition.duplicates;
  state.left.spend(step.kind);
}

const std::vector<Failure>& StateSpace::checkRules(const State& state, const Path& path) {
  if (const std::uint64_t* known = judged_.find(fingerprintForRules(state))) return judgements_[*known];
  visit(path);
  const std::size_t before = simulation_.failures();
  simulation_.checkRules();
  for (int node = 0; node < simulation_.nodes(); ++node) {
    if (!simulation_.wasReadByRule(node) || std::ranges::count(watched_, node) > 0) continue;
    watched_.push_back(node);
    judged_.clear();
  }
  std::size_t judgement = 0;
  if (simulation_.failures() > before) {
    // A rule that is false stays silent until it holds again.
    isPositioned_ = false;
    std::vector<Failure> failures = failuresSince(before);
    judgement = std::ranges::find(judgements_, failures) - judgements_.begin();
    if (judgement == judgements_.size()) judgements_.push_back(std::move(failures));
  }
  judged_.put(fingerprintForRules(state), judgement);
  return judgements_[judgement];
}

Fingerprint StateSpace::fingerprintForRules(const State& state) const {
  Fingerprint print = tests_[state.test].print;
  print.include(histories_[state.history]);
  for (const int node : watched_) {
    if (node < std::ssize(state.nodes)) print.include(nodes_[state.nodes[node].state].print);
  }
  return print;
}

Fingerprint StateSpace::fingerprint(const State& state) const {
  const FaultBudget& left = state.left;
  const auto pair = [](int high, int low) {
    return static_cast<std::uint64_t>(high) << 32 | static_cast<unsigned>(low);
  };
  Fingerprint print = tests_[state.test].print;
  print.include(histories_[state.history]);
  print.add(pair(left.drops, left.duplicates)).add(pair(left.crashes, left.restarts)).add(left.partitions);
  for (const NodeSlot& node : state.nodes) print.include(markedAsleep(nodes_[node.state].print, node.asleep));
  for (const Message& message : state.network) {
    Fingerprint content = markedAsleep(contents_[message.content], message.asleep);
    if (isFifo_) {
      content.add(std::count_if(state.network.data(), &message, [&](const Message& elder) {
        return elder.from == message.from && elder.to == message.to;
      }));
    }
    print.include(content);
  }
  return print;
}

void StateSpace::visit(const Path& path) {
  if (!isPositioned_ || position_.size() > path.size() ||
      !std::equal(position_.begin(), position_.end(), path.begin())) {
    simulation_.begin(SimulationMode::Exhaustive, answers_);
    position_.clear();
  }
  isPositioned_ = true;
  while (position_.size() < path.size()) {
    const Move& move = position_.emplace_back(path[position_.size()]);
    answers_.expect(move.transition->answers);
    take(move.step);
    if (simulation_.hasEnded() || answers_.draws() != move.transition->answers.size())
      refuseAsNondeterministic();
  }
}

void StateSpace::refuseAsNondeterministic() const {
  simulation_.refuse(
      "the test is not deterministic: a node behaved differently in the same state. Look for code that was "
      "built without Heddle and keeps state of its own, or for a decision that depends on an address");
}

void StateSpace::take(const Step& step) {
  effort_ += kEffortOfStep;
  if (!simulation_.take(step)) refuseAsNondeterministic();
}

std::vector<Failure> StateSpace::failuresSince(std::size_t first) const {
  std::vector<Failure> failures;
  for (std::size_t index = first; index < simulation_.failures(); ++index)
    failures.push_back(simulation_.failure(index));
  return failures;
}

}  // namespace heddle::simulation
