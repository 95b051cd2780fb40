#include "explorer/reports/terminal/abridge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "explorer/reports/terminal/wording.hpp"

namespace heddle {
namespace {

/// A step, or a turn that has none.
struct Entry {
  std::size_t turn = 0;
  std::uint32_t number = 0;  ///< Of the steps before it.
  const StoryStep* step = nullptr;

  [[nodiscard]] bool essential() const {
    return step != nullptr && (step->fails || step->stale || step->decisive);
  }
};

std::vector<Entry> shortenTurns(const std::vector<StoryTurn>& story, std::size_t longest) {
  std::vector<Entry> entries;
  std::uint32_t number = 0;
  for (std::size_t turn = 0; turn < story.size(); ++turn) {
    const std::vector<StoryStep>& steps = story[turn].steps;
    if (steps.empty()) entries.push_back({turn, number});
    for (std::size_t index = 0; index < steps.size(); ++index) {
      const Entry entry{turn, number++, &steps[index]};
      const bool nearEnd = index < longest / 3 || steps.size() - index <= longest / 3;
      if (steps.size() <= longest || nearEnd || entry.essential()) entries.push_back(entry);
    }
  }
  return entries;
}

void shortenWhole(std::vector<Entry>& entries, std::size_t most) {
  if (entries.size() <= most) return;
  const auto quarter = static_cast<std::ptrdiff_t>(most / 4);
  const auto middle = entries.begin() + quarter;
  const auto end = entries.end() - 2 * quarter;
  const auto rest = std::remove_if(middle, end, [](const Entry& entry) { return !entry.essential(); });
  entries.erase(std::min(rest, middle + quarter), end);
}

}  // namespace

std::vector<StoryTurn> abridged(const std::vector<StoryTurn>& story, const StoryLimits& limits) {
  std::vector<Entry> entries = shortenTurns(story, limits.stepsOfTurn);
  shortenWhole(entries, limits.steps);

  std::vector<StoryTurn> turns;
  std::map<std::uint32_t, std::uint32_t> renumbered;
  std::uint32_t count = 0;
  std::uint32_t nextNumber = 0;
  std::size_t nextTurn = 0;
  for (const Entry& entry : entries) {
    if (entry.number > nextNumber || entry.turn > nextTurn) {
      const std::string whole =
          entry.turn > nextTurn ? fmt::format(" and {}", counted(entry.turn - nextTurn, "whole turn")) : "";
      turns.back().steps.push_back(
          {.text = fmt::format("... {}{} ...", counted(entry.number - nextNumber, "more step"), whole)});
      ++count;
    }
    if (entry.turn >= nextTurn)
      turns.push_back({.actor = story[entry.turn].actor, .isEpilogue = story[entry.turn].isEpilogue});
    nextTurn = entry.turn + 1;
    nextNumber = entry.number;
    if (entry.step == nullptr) continue;
    renumbered[nextNumber++] = count++;
    std::optional<std::uint32_t>& source = turns.back().steps.emplace_back(*entry.step).source;
    const auto kept = source ? renumbered.find(*source) : renumbered.end();
    source = kept == renumbered.end() ? std::nullopt : std::optional(kept->second);
  }
  return turns;
}

}  // namespace heddle
