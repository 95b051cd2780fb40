#include "explorer/simulation/state_space.hpp"

#include <fmt/core.h>

#include "runtime/machine/regions.hpp"

namespace heddle::simulation {
namespace {

constexpr std::size_t kMaxTransitionsOfStep = 1'000'000;

[[noreturn]] void refuseAsUnsteady() {
  throw Uncheckable(
      "the test is not deterministic: a node behaved differently in the same state. Look for code that was "
      "built without Heddle and keeps state of its own, or for a decision that depends on an address");
}

Fingerprint markedAsleep(const Fingerprint& print, bool asleep) {
  return asleep ? Fingerprint{print.high * 3 + 1, print.low * 5 + 2} : print;
}

/// The index in `views` of the one with this fingerprint, which `make` makes if it is new.
template <typename View, typename Make>
std::uint32_t intern(FingerprintMap& names, std::vector<View>& views, const Fingerprint& print, Make make) {
  if (const std::uint64_t* known = names.find(print)) return static_cast<std::uint32_t>(*known);
  names.put(print, views.size());
  views.push_back(make());
  return static_cast<std::uint32_t>(views.size() - 1);
}

}  // namespace

StateSpace::StateSpace(Runner& runner) : runner_(runner), tests_(1), judgements_(1) {}

void StateSpace::offer(const State& state, std::vector<Offer>& offers) const {
  using Status = NodeState::Status;
  const TestView& test = tests_[state.test];
  const auto canPlace = [&](StepKind kind) { return affords(state.left, kind, test.cutOff); };
  offers.clear();
  for (int node = 0; node < std::ssize(state.nodes); ++node) {
    const NodeView& view = nodes_[state.nodes[node].state];
    if (view.status == Status::Starting) {
      offers.push_back({{StepKind::Start, node}});
      continue;
    }
    offerDeliveries(state, node, offers);
    for (const auto& [number, deadline] : view.timers) {
      if (deadline <= test.until) offers.push_back({{StepKind::Fire, node, kTest, number}});
    }
    if (view.status == Status::Running && canPlace(StepKind::Crash))
      offers.push_back({{StepKind::Crash, node}});
    if (view.status == Status::Crashed && canPlace(StepKind::Restart))
      offers.push_back({{StepKind::Restart, node}});
  }
  if (test.hasActionDue) offers.push_back({{StepKind::Act}});
  if (std::ranges::none_of(offers, &Offer::isDue)) offers.push_back({{StepKind::Resume}});
  if (canPlace(StepKind::Heal)) offers.push_back({{StepKind::Heal}});
  if (!canPlace(StepKind::Partition)) return;
  for (std::uint32_t cutOff = 2; cutOff < partitionLimit(state.nodes.size()); cutOff += 2) {
    offers.push_back({{.kind = StepKind::Partition, .index = cutOff}});
  }
}

void StateSpace::offerDeliveries(const State& state, int node, std::vector<Offer>& offers) const {
  const std::size_t first = offers.size();
  for (std::uint32_t index = 0; index < state.mail.size(); ++index) {
    const Letter& letter = state.mail[index];
    if (letter.to != node) continue;
    std::uint32_t elders = 0;
    for (std::size_t other = first; other < offers.size(); ++other)
      elders += offers[other].step.from == letter.from;
    if (elders > 0 && runner_.declared().fifo) continue;
    offers.push_back({{StepKind::Deliver, node, letter.from, elders}, index});
  }
}

const std::vector<Transition>& StateSpace::transitions(const State& state, const Offer& offer,
                                                       const Path& path) {
  const Step& step = offer.step;
  Fingerprint cause;
  cause.add(std::uint64_t{state.test} << 8 | static_cast<unsigned>(step.kind));
  cause.add(static_cast<std::uint64_t>(state.left.drops) << 32 |
            static_cast<unsigned>(state.left.duplicates));
  const std::uint64_t input = step.kind == StepKind::Deliver ? state.mail[offer.letter].content : step.index;
  cause.add(input << 32 | (step.isLocal() ? state.nodes[step.node].state : 0));
  if (!step.isLocal()) {
    for (const NodeSlot& node : state.nodes) cause.add(node.state);
  }
  if (const std::uint64_t* known = causes_.find(cause)) return effects_[*known];

  std::vector<Transition> learnt;
  std::vector<std::uint64_t> answers;
  do {
    if (learnt.size() == kMaxTransitionsOfStep) {
      throw Uncheckable(fmt::format("a step of {} can turn out in more than a million ways",
                                    runner_.world().nameOf(step.node)));
    }
    visit(path);
    answers_.expect(answers, state.left);
    learnt.push_back(learn(state, step, cause));
    answers = answers_.next();
  } while (!answers.empty());
  causes_.put(cause, effects_.size());
  const std::vector<Transition>& kept = effects_.emplace_back(std::move(learnt));
  isPositioned_ = true;
  position_.push_back({step, &kept.back()});
  return kept;
}

Transition StateSpace::learn(const State& state, const Step& step, const Fingerprint& cause) {
  World& world = runner_.world();
  const std::uint64_t scheduled = world.scheduled;
  const std::size_t faults = machine.faults.size();
  isPositioned_ = false;
  take(step);
  Transition transition{.answers = answers_.given(),
                        .drops = answers_.drops(),
                        .duplicates = answers_.duplicates(),
                        .test = state.test,
                        .findings = findingsSince(faults)};
  if (runner_.hasEnded()) {
    using Ending = Transition::Ending;
    const bool finished = rootThread().status == Status::Finished;
    transition.ending = machine.program.dropped ? Ending::Dropped
                        : finished              ? Ending::Finished
                                                : Ending::Failed;
    return transition;
  }
  for (const Task& task : world.agenda.tasks()) {
    if (task.step.kind != StepKind::Deliver || task.order <= scheduled) continue;
    const Fingerprint print = fingerprintOfMessage(world, task).add('m');
    const std::uint32_t content = intern(names_, contents_, print, [&] { return print; });
    transition.sent.push_back({content, task.step.from, task.step.node});
  }
  if (step.isLocal()) {
    transition.nodes = {learnNode(step.node)};
    return transition;
  }
  for (int node = 0; node < std::ssize(world.nodes); ++node) transition.nodes.push_back(learnNode(node));
  Fingerprint history = step.kind == StepKind::Resume ? cause : tests_[state.test].history;
  if (step.kind == StepKind::Resume) {
    for (const std::uint64_t answer : transition.answers) history.add(answer);
  }
  transition.test = learnTest(history);
  return transition;
}

std::uint32_t StateSpace::learnNode(int node) {
  World& world = runner_.world();
  const Fingerprint print = fingerprintOfNode(world, node).add('n');
  return intern(names_, nodes_, print, [&] {
    NodeView view{print, world.nodes[node].status};
    for (const Task& task : world.agenda.tasks()) {
      if (task.step.kind == StepKind::Fire && task.step.node == node)
        view.timers.emplace_back(task.step.index, task.time);
    }
    std::ranges::sort(view.timers);
    return view;
  });
}

std::uint32_t StateSpace::learnTest(const Fingerprint& history) {
  World& world = runner_.world();
  const Fingerprint print = fingerprintOfTest(world).add(history).add('t');
  return intern(names_, tests_, print, [&] {
    const Task* action = world.agenda.find({StepKind::Act});
    return TestView{print, history, world.until, world.cutOff,
                    action != nullptr && action->time <= world.until};
  });
}

void StateSpace::apply(State& state, const Offer& offer, const Transition& transition) {
  const Step& step = offer.step;
  if (step.kind == StepKind::Deliver) state.mail.erase(state.mail.begin() + offer.letter);
  if (step.isLocal()) {
    state.nodes[step.node] = {transition.nodes[0]};
  } else {
    state.nodes.clear();
    for (const std::uint32_t node : transition.nodes) state.nodes.push_back({node});
  }
  for (Letter& letter : state.mail) letter.asleep &= step.isLocal() && letter.to != step.node;
  state.mail.insert(state.mail.end(), transition.sent.begin(), transition.sent.end());
  state.test = transition.test;
  state.left.drops -= transition.drops;
  state.left.duplicates -= transition.duplicates;
  spend(state.left, step.kind);
}

const std::vector<Finding>& StateSpace::judge(const State& state, const Path& path) {
  if (const std::uint64_t* known = judged_.find(fingerprintForRules(state))) return judgements_[*known];
  visit(path);
  const std::size_t faults = machine.faults.size();
  runner_.checkRules();
  const World& world = runner_.world();
  for (int node = 0; node < std::ssize(world.nodes); ++node) {
    if (!world.nodes[node].readByRule || std::ranges::count(watched_, node) > 0) continue;
    watched_.push_back(node);
    judged_.clear();
  }
  std::size_t judgement = 0;
  if (machine.faults.size() > faults) {
    // A rule that is false stays silent until it holds again.
    isPositioned_ = false;
    std::vector<Finding> findings = findingsSince(faults);
    const auto isSame = [&](const auto& known) { return std::ranges::equal(known, findings, isSameFault); };
    judgement = std::ranges::find_if(judgements_, isSame) - judgements_.begin();
    if (judgement == judgements_.size()) judgements_.push_back(std::move(findings));
  }
  judged_.put(fingerprintForRules(state), judgement);
  return judgements_[judgement];
}

Fingerprint StateSpace::fingerprintForRules(const State& state) const {
  Fingerprint print = tests_[state.test].print;
  for (const int node : watched_) {
    if (node < std::ssize(state.nodes)) print.include(nodes_[state.nodes[node].state].print);
  }
  return print;
}

Fingerprint StateSpace::fingerprint(const State& state) const {
  const sim::Budget& left = state.left;
  const auto pair = [](int high, int low) {
    return static_cast<std::uint64_t>(high) << 32 | static_cast<unsigned>(low);
  };
  Fingerprint print = tests_[state.test].print;
  print.add(pair(left.drops, left.duplicates)).add(pair(left.crashes, left.restarts)).add(left.partitions);
  for (const NodeSlot& node : state.nodes) print.include(markedAsleep(nodes_[node.state].print, node.asleep));
  for (const Letter& letter : state.mail) {
    Fingerprint content = markedAsleep(contents_[letter.content], letter.asleep);
    if (runner_.declared().fifo) {
      content.add(std::count_if(state.mail.data(), &letter, [&](const Letter& elder) {
        return elder.from == letter.from && elder.to == letter.to;
      }));
    }
    print.include(content);
  }
  return print;
}

void StateSpace::visit(const Path& path) {
  if (!isPositioned_ || position_.size() > path.size() ||
      !std::equal(position_.begin(), position_.end(), path.begin())) {
    runner_.begin(Mode::Exhaustive, answers_);
    position_.clear();
  }
  isPositioned_ = true;
  while (position_.size() < path.size()) {
    const Move& move = position_.emplace_back(path[position_.size()]);
    answers_.expect(move.transition->answers);
    take(move.step);
    if (runner_.hasEnded() || answers_.draws() != move.transition->answers.size()) refuseAsUnsteady();
  }
}

void StateSpace::take(const Step& step) {
  if (!runner_.take(step)) refuseAsUnsteady();
}

std::vector<Finding> StateSpace::findingsSince(std::size_t first) const {
  std::vector<Finding> findings;
  for (const Fault& fault : std::span(machine.faults).subspan(first))
    findings.push_back(runner_.findingOf(fault));
  return findings;
}

}  // namespace heddle::simulation
