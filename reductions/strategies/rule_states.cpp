#include "reductions/strategies/rule_states.hpp"

#include <algorithm>

namespace heddle {

void RuleStates::remember() {
  const Trail& trail = execution_.trail();
  const Graph& graph = trail.graph;
  events_.resize(graph.size() + 1);
  porf_.resize(graph.size() + 1);
  originalOf_.resize(graph.size() + 1);
  for (EventId id = 0; id <= graph.size(); ++id) {
    events_[id] = {trail.details[id].thread, graph[id].decision, graph[id], id, trail.details[id].action};
    porf_[id].resize(graph.threads());
    graph.spellClock(porf_[id].data(), graph.porf(id));
  }
  for (EventId id = graph.size(); id > 0; --id) {
    if (trail.details[id].continuesStep) events_[graph[id].previous].stepEnd = events_[id].stepEnd;
  }
  stopped_.clear();
  for (const ThreadView* thread : execution_.threads()) {
    if (thread->status == Status::Stopped ||
        (thread->epoch != 0 && graph[thread->epoch].kind == OpKind::Exit)) {
      stopped_.push_back(thread->epoch);
    }
  }
}

// A write counts even if it changes nothing here, since in another state it may.
void RuleStates::findRelevantSteps() {
  Program& program = execution_.program();
  execution_.restart();
  const std::vector<std::uintptr_t> words(program.wordsReadByRules().begin(),
                                          program.wordsReadByRules().end());
  knownWords_ = words.size();
  std::vector<std::uint64_t> values;
  for (std::size_t index = 0; index < knownWords_; ++index) values.push_back(wordAt(words[index]));
  relevant_.clear();
  std::vector<EventId> declarations;
  for (EventId id = 1; id < events_.size(); ++id) {
    const Original& original = events_[id];
    const std::size_t logged = program.plainWriteCount();
    execution_.run(original.decision);
    bool matters = original.action == Action::BeginRule || original.action == Action::EndRule;
    for (const WriteView& write : program.plainWrites(logged))
      matters |= program.isReadByRule(write.word, sizeof(Word));
    if (const LocationView& location = program.location(original.event.location); original.event.writes)
      matters |= program.isReadByRule(location.address, location.size);
    for (std::size_t index = 0; index < knownWords_; ++index) {
      matters |= std::exchange(values[index], wordAt(words[index])) != wordAt(words[index]);
    }
    if (matters) relevant_.push_back(original.stepEnd);
    if (original.action == Action::BeginRule) declarations.push_back(original.stepEnd);
  }
  // A rule is evaluated as it is declared, so each declaration comes after all the steps that it can.
  std::ranges::sort(relevant_, {}, [&](EventId id) {
    return std::pair(
        std::ranges::count_if(declarations, [&](EventId other) { return holds(porf_[id], other); }), id);
  });
  relevant_.erase(std::unique(relevant_.begin(), relevant_.end()), relevant_.end());
  execution_.restart();
}

RuleStates::Cut RuleStates::closure(Cut cut, EventId id) const {
  for (bool grew = true; grew;) {
    std::ranges::transform(cut, porf_[id], cut.begin(), [](EventId a, EventId b) { return std::max(a, b); });
    const auto split =
        std::ranges::find_if(cut, [&](EventId last) { return last != 0 && events_[last].stepEnd != last; });
    grew = split != cut.end();
    if (grew) id = events_[*split].stepEnd;
  }
  return cut;
}

void RuleStates::runUpTo(const Cut& from, const Cut& to) {
  for (EventId id = 1, last = std::ranges::max(to); id <= last; ++id) {
    if (!holds(to, id) || holds(from, id)) continue;
    const Original& original = events_[id];
    Decision decision = original.decision;
    decision.thread = original.thread->id;
    if (original.event.reads || original.event.writes) {
      const std::uint32_t rank =
          original.event.reads ? events_[original.event.source].event.rank : original.event.rank - 1;
      const auto writes = execution_.graph().writes(execution_.pending(*original.thread).location);
      decision.source = static_cast<std::uint32_t>(writes.size() - 1);
      while (events_[originalOf_[writes[decision.source].event]].event.rank > rank) --decision.source;
    }
    originalOf_[execution_.size() + 1] = id;
    execution_.run(decision);
  }
}

// Each set of relevant steps is built in one way: by adding them in the order of `relevant_`.
bool RuleStates::visit(const Cut& cut, std::size_t next, Results& results) {
  execution_.checkRules();
  if (results.takeFaults() || execution_.program().wordsReadByRules().size() != knownWords_) return false;
  const EventId size = execution_.size();
  std::vector<EventId> skipped;
  for (std::size_t index = 0; index < relevant_.size(); ++index) {
    const EventId id = relevant_[index];
    if (holds(cut, id)) continue;
    const auto isIn = [&](const Cut& larger) {
      const auto within = [&](EventId other) { return holds(larger, other); };
      return std::ranges::any_of(skipped, within) || std::ranges::any_of(stopped_, within);
    };
    if (index >= next && !isIn(porf_[id])) {
      if (const Cut larger = closure(cut, id); !isIn(larger)) {
        execution_.returnTo(size);
        runUpTo(cut, larger);
        if (!visit(larger, index + 1, results)) return false;
      }
    }
    // The first skipped step of each thread rules out the rest of that thread.
    if (std::ranges::none_of(skipped,
                             [&](EventId other) { return events_[other].thread == events_[id].thread; })) {
      skipped.push_back(id);
    }
  }
  return true;
}

void RuleStates::check(Results& results) {
  if (!results.progress.facts.empty()) return;
  std::vector<Finding>& findings = results.progress.findings;
  const std::size_t before = findings.size();
  remember();
  do {
    findRelevantSteps();
    visit(Cut(porf_[0].size()), 0, results);
  } while (execution_.program().wordsReadByRules().size() != knownWords_ &&
           (findings.size() == before || results.keepsGoing()));
  if (!results.keepsGoing() && findings.size() > 1) findings.erase(findings.begin(), findings.end() - 1);
  execution_.restart();
}

}  // namespace heddle
