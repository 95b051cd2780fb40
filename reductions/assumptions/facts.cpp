#include "reductions/assumptions/facts.hpp"

#include <charconv>

#include "explorer/worker/started_test.hpp"
#include "runtime/scripted/explicit_steps.hpp"

namespace heddle {
namespace {

constexpr std::string_view kRacy = "racy:";
constexpr std::string_view kRetries = "retries:";
constexpr std::string_view kCut = "cut:";
constexpr std::string_view kUnordered = "unordered:";
constexpr std::string_view kConflict = "conflict:";
constexpr std::size_t kMaxRacyBytes = std::size_t{1} << 30;

[[noreturn]] void throwUnfit(const std::string& fact) {
  throw Uncheckable("the header's \"" + fact + "\" does not fit this program", 1);
}

std::uint64_t numberIn(std::string_view text, const std::string& fact) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) throwUnfit(fact);
  return number;
}

// symbol+offset, or @ADDRESS on a stack or the heap.
std::string placeOf(std::uintptr_t address, Symbols& symbols) {
  return symbols.globalName(address).value_or("@" + std::to_string(address));
}

std::uintptr_t addressIn(std::string_view place, const std::string& fact, Symbols& symbols) {
  if (place.starts_with('@')) return numberIn(place.substr(1), fact);
  const auto address = symbols.globalAddress(std::string(place));
  if (!address) throwUnfit(fact);
  return *address;
}

// racy:SIZE:PLACE
void applyRacy(std::string_view text, const std::string& fact, Symbols& symbols) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) throwUnfit(fact);
  const std::size_t size = numberIn(text.substr(0, colon), fact);
  if (size > kMaxRacyBytes) throwUnfit(fact);
  makeRacy(addressIn(text.substr(colon + 1), fact, symbols), size);
}

// conflict:KEY:KEY
void applyConflict(std::string_view text, const std::string& fact) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) throwUnfit(fact);
  uniteSteps(static_cast<StepKey>(numberIn(text.substr(0, colon), fact)),
             static_cast<StepKey>(numberIn(text.substr(colon + 1), fact)));
}

}  // namespace

std::string racyFact(std::uintptr_t address, std::size_t size, Symbols& symbols) {
  return std::string(kRacy) + std::to_string(size) + ":" + placeOf(address, symbols);
}

std::string unorderedFact(std::uintptr_t address, Symbols& symbols) {
  return std::string(kUnordered) + placeOf(address, symbols);
}

std::string retriesFact(std::uint32_t retries) { return std::string(kRetries) + std::to_string(retries); }
std::string cutFact(std::uint32_t site) { return std::string(kCut) + std::to_string(site); }

void addConflictFacts(const Facts& known, Facts& learnt) {
  for (const auto& [first, second] : conflictingSteps()) {
    const std::string fact = std::string(kConflict) + std::to_string(first) + ":" + std::to_string(second);
    if (known.contains(fact)) throw Uncheckable("--switch-at explicit can't order two of this test's steps");
    learnt.insert(fact);
  }
}

void applyFacts(const Facts& facts, Execution& execution) {
  Stutters& stutters = execution.stutters();
  for (const std::string& fact : facts) {
    const std::string_view value = std::string_view(fact).substr(fact.find(':') + 1);
    if (fact.starts_with(kRacy)) {
      applyRacy(value, fact, execution.symboliser().symbols());
    } else if (fact.starts_with(kRetries)) {
      stutters.allowedRetries =
          std::max(stutters.allowedRetries, static_cast<std::uint32_t>(numberIn(value, fact)));
    } else if (fact.starts_with(kConflict)) {
      applyConflict(value, fact);
    } else if (fact.starts_with(kUnordered)) {
      execution.deferredReads().unordered.insert(addressIn(value, fact, execution.symboliser().symbols()));
    } else if (fact.starts_with(kCut)) {
      stutters.cutSites.insert(static_cast<std::uint32_t>(numberIn(value, fact)));
    } else {
      throwUnfit(fact);
    }
  }
}

Facts factsForReplay(const Facts& facts) {
  Facts kept = facts;
  std::erase_if(kept, [](const std::string& fact) {
    return fact.starts_with(kRetries) || fact.starts_with(kCut) || fact.starts_with(kUnordered);
  });
  return kept;
}

}  // namespace heddle
