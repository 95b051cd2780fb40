#include "reductions/states/known_times.hpp"

#include <algorithm>

namespace heddle::states {

std::uint64_t hashOfKnownTimes(const Execution& execution, const Views& views) {
  const Graph& graph = execution.trail().graph;
  const Program& program = execution.program();
  const auto knownTo = [&](const ThreadView& thread) {
    return program.timeKnown(graph.porf(graph.last(thread.id)).words(), thread.id);
  };
  std::uint64_t hash = 0;
  // What every live thread knows tells none of them anything.
  KnownTime least{INT64_MAX, INT64_MAX};
  for (const ThreadView* thread : execution.threads()) {
    if (!thread->live()) continue;
    const KnownTime known = knownTo(*thread);
    least = {std::min(least.time, known.time), std::min(least.reading, known.reading)};
    hash = mix(mix(hash, known.time), known.reading);
  }
  const auto add = [&](std::uint64_t carrier, const KnownTime& known) {
    const KnownTime news{std::max(least.time, known.time), std::max(least.reading, known.reading)};
    if (news != least) hash = mix(mix(mix(hash, carrier), news.time), news.reading);
  };
  for (const ThreadView* thread : execution.threads()) {
    if (!thread->live()) add(thread->id, knownTo(*thread));
  }
  for (LocationId location = 1; location < graph.locations(); ++location) {
    const auto isNewsTo = [&](const ThreadView* thread) {
      return thread->live() &&
             !graph.contains(graph.porf(graph.last(thread->id)), graph.writes(location).back().event);
    };
    const std::uint32_t oldest = views.oldestKept(location);
    if ((oldest == 0 && std::ranges::none_of(execution.threads(), isNewsTo)) || program.isFreed(location))
      continue;
    for (std::uint32_t age = 0; age <= oldest; ++age) {
      const EventId write = graph.writes(location)[*views.rankOf(location, age)].event;
      add(std::uint64_t{location} << 32 | age, program.timeKnown(graph.porf(write).words(), kNoThread));
    }
  }
  return hash;
}

}  // namespace heddle::states
