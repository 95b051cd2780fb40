#include "reductions/simulation/random_walk.hpp"

namespace heddle::simulation {
namespace {

/// A walk means to place a fault once in 2, 4, ... steps, up to 2 to this power.
constexpr std::uint64_t kFaultRates = 6;

/// The index of the item with the highest priority, among the most preferred.
template <typename Item, typename Preference, typename Priority>
std::uint32_t best(const std::vector<Item>& items, Preference preference, Priority priority) {
  const auto rank = [&](const Item& item) { return std::pair(preference(item), priority(item)); };
  return static_cast<std::uint32_t>(std::ranges::max_element(items, {}, rank) - items.begin());
}

}  // namespace

void walkAtRandom(StateSpace& space, std::uint64_t seed, std::size_t maxSteps, Findings& findings) {
  const bool keepsPriorities = mix(seed, 1) % 2 == 0;
  const std::uint64_t stepsPerFault = std::uint64_t{2} << mix(seed, 2) % kFaultRates;
  // Most bugs with a crash need the node back, with its memory lost, before its messages are.
  const bool restartsAtOnce = mix(seed, 4) % 4 != 0;
  State state = space.first();
  Path path;
  Plan plan;
  std::vector<EnabledStep> enabled;
  while (path.size() <= maxSteps && !findings.isFull()) {
    const std::uint64_t bits = mix(mix(seed, 3), path.size());
    const bool placesFault = mix(bits, 1) % stepsPerFault == 0;
    const bool faultsMessage = mix(bits, 2) % stepsPerFault == 0;
    space.listEnabled(state, enabled);
    const std::uint32_t option = best(
        enabled,
        [&](const EnabledStep& each) {
          if (restartsAtOnce && each.step.kind == StepKind::Restart) return 2;
          return (each.isDue() || each.step.kind == StepKind::Resume) != placesFault ? 1 : 0;
        },
        [&](const EnabledStep& each) {
          const Step& step = each.step;
          const std::uint64_t link =
              mix(mix(keepsPriorities && !placesFault ? seed : bits, step.node), step.from);
          return mix(mix(link, static_cast<unsigned>(step.kind)), step.index);
        });
    const std::vector<Transition>& transitions = space.transitions(state, enabled[option], path);
    const std::uint32_t variant = best(
        transitions,
        [&](const Transition& each) { return (each.drops + each.duplicates > 0) == faultsMessage; },
        [&](const Transition& each) { return mix(bits, &each - transitions.data() + 3); });

    const Transition& transition = transitions[variant];
    path.push_back({enabled[option].step, &transition});
    plan.push_back({.thread = option, .variant = variant});
    findings.add(transition.failures, plan);
    if (transition.ending != Ending::GoesOn) return;
    StateSpace::apply(state, enabled[option], transition);
    findings.add(space.checkRules(state, path), plan);
  }
}

}  // namespace heddle::simulation
