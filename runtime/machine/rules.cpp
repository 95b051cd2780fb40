#include "runtime/machine/rules.hpp"

#include <cstring>
#include <utility>

#include "runtime/machine/fiber.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/memory/heap.hpp"

namespace heddle {

struct ActiveRule {
  void* object;
  int (*holds)(void*);
  const char* name;
  const char* file;
  std::uint32_t line;
  const Thread* owner;
  ActiveRule* next;
  bool held = true;
  bool disabled = false;  ///< Its evaluation was stopped by a violation.
};

namespace {

/// libstdc++ follows and relinks the nodes of its containers with no hook, so a read of a small block
/// counts as a read of all of it.
constexpr std::size_t kLargestNodeBytes = 256;

std::vector<std::uintptr_t> ruleWords;
const ActiveRule* evaluated = nullptr;

SourceLine lineOf(const ActiveRule& rule) { return {.file = rule.file, .line = rule.line}; }

bool watch(std::uintptr_t word) {
  if (std::exchange(cellAt(word).readByRule, true)) return false;
  ruleWords.push_back(word);
  return true;
}

void watchNode(std::uintptr_t word) {
  if (!kArena.contains(word)) return;
  for (const HeapBlock& block : heapBlocks) {
    if (!block.range.contains(word)) continue;
    if (block.range.size() > kLargestNodeBytes) return;
    for (std::uintptr_t other = block.range.begin; other < block.range.end; other += 8) watch(other);
    return;
  }
}

}  // namespace

void beginRule(void* rule, int (*holds)(void*), const char* name, const char* file, int line) {
  static constexpr Operation kBegin{.kind = OpKind::Pause, .action = Action::BeginRule};
  perform(kBegin);
  const std::size_t size = std::strlen(name) + 1;
  const auto* copy = static_cast<const char*>(moveBytes(allocateInternal(size), name, size));
  ActiveRule** end = &machine.program.rules;
  while (*end != nullptr) end = &(*end)->next;
  *end =
      makeInternal(ActiveRule{rule, holds, copy, file, static_cast<std::uint32_t>(line), running, nullptr});
  ++running->progress;
  checkRulesNow(rule);
}

void endRule(void* rule) {
  static constexpr Operation kEnd{.kind = OpKind::Pause, .action = Action::EndRule};
  perform(kEnd);
  ActiveRule** link = &machine.program.rules;
  while ((*link)->object != rule) link = &(*link)->next;
  *link = (*link)->next;
}

const void* evaluatedRule() { return evaluated; }

void checkRules(EventId event, const void* only) {
  for (ActiveRule* rule = machine.program.rules; rule != nullptr; rule = rule->next) {
    if (rule->disabled || (only != nullptr && rule->object != only)) continue;
    evaluated = rule;
    const bool held = rule->held;
    const auto evaluate = [](void* active) {
      auto& self = *static_cast<ActiveRule*>(active);
      self.held = self.holds(self.object) != 0;
    };
    if (!runOnChecker(*rule->owner, evaluate, rule)) {
      rule->disabled = true;
      if (machine.refusal || machine.faults.empty()) return;
      machine.faults.back().event = event;
      machine.faults.back().byRule = true;
    } else if (held && !rule->held) {
      machine.faults.push_back({.kind = ViolationKind::Invariant,
                                .message = rule->name,
                                .where = lineOf(*rule),
                                .event = event,
                                .byRule = true});
      if (machine.observer != nullptr) machine.observer->onFault(machine.faults.back());
    }
  }
}

const std::vector<std::uintptr_t>& wordsReadByRules() { return ruleWords; }

void noteRuleAccess(const MemoryAccess& access) {
  if (running->region.contains(access.address) || modules.cppLibrary.contains(access.address)) return;
  if (access.writes) breakContext("writes {variable}", access);
  if (machine.observer != nullptr && machine.observer->onRuleRead(access)) return;
  forEachWord(access.address, access.size, [](std::uintptr_t word, std::uint8_t /*bytes*/) {
    static_cast<void>(*pointerTo<volatile char>(word));
    if (watch(word)) watchNode(word);
  });
}

void breakContext(const char* deed, const MemoryAccess& access) {
  Fault fault{.kind = ViolationKind::Context,
              .message = std::string("a rule may only read, but it ") + deed,
              .address = access.address,
              .size = access.size};
  fault.remarks.push_back({.text = "the rule: ", .quote = evaluated->name, .where = lineOf(*evaluated)});
  fail(std::move(fault));
}

}  // namespace heddle
