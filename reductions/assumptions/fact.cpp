#include "reductions/assumptions/fact.hpp"

#include <algorithm>
#include <charconv>

#include "reductions/assumptions/unused_time.hpp"

namespace heddle {
namespace {

enum class Role : std::uint8_t { DefinesSteps, GuidesSearch };

struct Spelling {
  std::string_view word;
  Role role;
  std::size_t fewestValues = 0;
  bool endsInPlace = false;
};

/// In the order of `FactKind`.
constexpr auto kSpellings = std::to_array<Spelling>({
    {"racy", Role::DefinesSteps, 2, true},
    {"conflict", Role::DefinesSteps, 2},
    {"retries", Role::GuidesSearch, 1},
    {"cut", Role::GuidesSearch, 1},
    {"busy", Role::GuidesSearch, 1},
    {"laps", Role::GuidesSearch, 1},
    {"unordered", Role::GuidesSearch, 1, true},
    {"writes:at-most", Role::GuidesSearch, 2, true},
    {"writes:reader", Role::GuidesSearch, 1},
    {"writes:any", Role::GuidesSearch},
    {"auto:symmetric", Role::GuidesSearch},
    {"auto:split", Role::GuidesSearch, 2, true},
    {"auto:exact", Role::GuidesSearch},
    {"slow-path", Role::GuidesSearch, 2},
    {"time:matters", Role::GuidesSearch},
    {"time:ordered", Role::DefinesSteps},
    {"time:stall", Role::GuidesSearch, 2},
    {"idle-turns", Role::GuidesSearch},
    {"auto:withdrawn", Role::GuidesSearch, 1},
    {"approximate", Role::GuidesSearch},
    {"writes:distinct", Role::GuidesSearch, 1, true},
    {"writes:any-at", Role::GuidesSearch, 1, true},
    {"writes:no-readers", Role::GuidesSearch},
    {"groups", Role::GuidesSearch, 1},
    {"auto:blind", Role::GuidesSearch},
    {"auto:commuting", Role::GuidesSearch, 3, true},
});
constexpr std::string_view kSeparators = ":@";
constexpr std::size_t kMaxRacyBytes = std::size_t{1} << 30;

const Spelling* spellingOf(std::string_view word) {
  const auto* found = std::ranges::find_if(kSpellings, [&](const Spelling& spelling) {
    return word.starts_with(spelling.word) && (word == spelling.word || word[spelling.word.size()] == ':');
  });
  return found == kSpellings.end() ? nullptr : found;
}

}  // namespace

Fact factOf(const SplitLocation& split) {
  Fact fact{FactKind::Split, {split.size}};
  if (split.pruning != Pruning::ReadsFrom)
    fact = {FactKind::Commuting, {static_cast<std::uint64_t>(split.pruning), split.size}};
  fact.values.insert(fact.values.end(), split.threads.begin(), split.threads.end());
  fact.values.push_back(split.address);
  return fact;
}

std::string spell(const Fact& fact, SourceNames& names) {
  const Spelling& spelling = kSpellings.at(static_cast<std::size_t>(fact.kind));
  std::string word(spelling.word);
  for (const std::uint64_t& value : fact.values) {
    const bool isPlace = spelling.endsInPlace && &value == &fact.values.back();
    word += ':';
    word += isPlace ? names.globalName(value).value_or('@' + std::to_string(value)) : std::to_string(value);
  }
  return word;
}

Fact parseFact(const std::string& word, SourceNames& names) {
  const auto require = [&](bool fits) {
    if (!fits) throw Uncheckable("the header's \"" + word + "\" does not fit this program", 1);
  };
  const Spelling* spelling = spellingOf(word);
  require(spelling != nullptr);
  Fact fact{static_cast<FactKind>(spelling - kSpellings.data())};
  for (std::string_view rest = std::string_view(word).substr(spelling->word.size()); !rest.empty();) {
    const std::size_t start = rest.find_first_not_of(kSeparators);
    require(start != 0 && start != std::string_view::npos);
    rest.remove_prefix(start);
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), fact.values.emplace_back());
    if (error == std::errc{}) {
      rest = {end, rest.end()};
      continue;
    }
    const auto address = spelling->endsInPlace ? names.globalAddress(std::string(rest)) : std::nullopt;
    require(address.has_value());
    fact.values.back() = *address;
    break;
  }
  const bool hasList =
      fact.kind == FactKind::Split || fact.kind == FactKind::Commuting || fact.kind == FactKind::ThreadGroups;
  require(fact.values.size() == spelling->fewestValues ||
          (hasList && fact.values.size() > spelling->fewestValues));
  const auto isNamed = [&](Pruning pruning) { return fact.values[0] == static_cast<std::uint64_t>(pruning); };
  require((fact.kind != FactKind::Commuting && fact.kind != FactKind::Withdrawn) ||
          std::ranges::any_of(kCommutingPrunings, isNamed));
  require(fact.kind != FactKind::Racy || fact.values[0] <= kMaxRacyBytes);
  require(fact.kind != FactKind::Stall || fact.values[1] <= kLongestStall);
  return fact;
}

bool hasFact(const Facts& facts, FactKind kind) {
  const Spelling* wanted = &kSpellings.at(static_cast<std::size_t>(kind));
  return std::ranges::any_of(facts, [&](const std::string& word) { return spellingOf(word) == wanted; });
}

Facts factsForReplay(Facts facts) {
  std::erase_if(facts, [](const std::string& word) {
    const Spelling* spelling = spellingOf(word);
    return spelling == nullptr || spelling->role != Role::DefinesSteps;
  });
  return facts;
}

}  // namespace heddle
