#include "explorer/counterexample/short_story.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "explorer/symbols/symbols.hpp"

namespace heddle {
namespace {

/// A story of this many rows is shown whole. A longer one is cut to `kUsualRows`, or to its essential ones.
constexpr std::size_t kMostRows = 15;
constexpr std::size_t kUsualRows = 11;
constexpr std::size_t kMostRowsOfUnfoldedCall = 4;
constexpr std::size_t kMostRowsInSummary = 6;
/// A row that shares no memory with an essential one counts as this much further from it.
constexpr std::size_t kUnrelatedDistance = 1000;
constexpr std::size_t kNeighbouringRows = 2;

bool isEssential(const Deed& deed) { return deed.step.decisive || deed.step.fails || deed.isNotable; }

bool inSameCall(const Deed& one, const Deed& next) {
  return one.turn == next.turn && !next.step.fails && one.call == next.call &&
         (one.isAllLibrary ? next.isAllLibrary : sameLine(one.step.where, next.step.where));
}

}  // namespace

ShortStory::ShortStory(const Story& story) : story_(story) {
  const std::vector<Deed>& deeds = story.deeds;
  for (std::size_t first = 0, end = 1; first < deeds.size(); first = end++) {
    while (end < deeds.size() && inSameCall(deeds[first], deeds[end])) ++end;
    addCall(first, end);
  }
  if (rows_.size() > kMostRows) select();
}

void ShortStory::addCall(std::size_t first, std::size_t end) {
  const std::vector<Deed>& deeds = story_.deeds;
  const std::size_t before = rows_.size();
  for (std::size_t begin = first, next = first + 1; begin < end; begin = next++) {
    const std::string& text = deeds[begin].step.text;
    while (next < end && deeds[next].step.text == text) ++next;
    const std::size_t times = next - begin;
    if (next < end && deeds[next].endsWait) ++next;
    addRow(begin, next, times == 1 ? text : fmt::format("{}, {} times", text, times));
  }
  const Phrase& call = deeds[first].call;
  const auto steps = std::span(deeds).subspan(first, end - first);
  const auto isObscure = [](const Deed& deed) { return showsLibraryInsides(deed.step.text); };
  // The standard library's locks and atomics are the user's own vocabulary. Its other work is not, nor any of
  // another library's.
  const auto isDetail = [](const Deed& deed) {
    return (!deed.isOperation && deed.memory.size() != 0) ||
           !std::ranges::all_of(deed.step.frames, &LibraryFrame::isStandard);
  };
  const std::size_t mostRows = std::ranges::any_of(steps, isDetail) ? 1 : kMostRowsOfUnfoldedCall;
  if (!call || deeds[first].step.fails ||
      (rows_.size() - before <= mostRows && std::ranges::none_of(steps, isObscure) &&
       !deeds[first].isAllLibrary))
    return;

  std::vector<std::string> details;
  for (const Deed& deed : steps) {
    if ((isEssential(deed) || deed.movesThreads) && !deed.endsWait && !isObscure(deed))
      details.push_back(deed.step.text);
  }
  if (details.size() > 2) details.erase(details.begin(), details.end() - 2);
  rows_.resize(before);
  const Phrase& phrase = deeds[first].phrase;
  const bool isLoop =
      steps.size() > kMostRowsOfUnfoldedCall && phrase &&
      std::ranges::all_of(steps, [&](const Deed& deed) { return deed.phrase == phrase && !isObscure(deed); });
  const std::string text =
      isLoop ? fmt::format("{} {} {} times", phrase.verb.present, phrase.object, steps.size())
             : fmt::format("{} {}", call.verb.present, call.object);
  addRow(first, end, fmt::format("{}{}{}", text, details.empty() ? "" : ": ", fmt::join(details, ", ")));
  if (!deeds[first].isAllLibrary) return;
  const auto key = std::ranges::find_if(steps, isEssential);
  rows_.back().step.where = key != steps.end() && key->hasReadableLine() ? key->step.where : SourceLine();
}

void ShortStory::addRow(std::size_t first, std::size_t end, std::string text) {
  Row row{first, end, {.where = story_.deeds[first].step.where, .text = std::move(text)}};
  for (const Deed& deed : std::span(story_.deeds).subspan(first, end - first)) {
    row.step.stale |= deed.step.stale;
    row.step.fails |= deed.step.fails;
    row.step.decisive |= deed.step.decisive;
    row.isEssential |= isEssential(deed);
  }
  rows_.push_back(std::move(row));
}

bool ShortStory::isRelated(const Row& row, const Row& essential) const {
  const auto deeds = std::span(story_.deeds);
  return std::ranges::any_of(
      deeds.subspan(essential.first, essential.end - essential.first), [&](const Deed& key) {
        return isEssential(key) &&
               std::ranges::any_of(deeds.subspan(row.first, row.end - row.first),
                                   [&](const Deed& deed) { return overlap(deed.memory, key.memory); });
      });
}

void ShortStory::select() {
  std::vector<std::size_t> essential;
  for (std::size_t index = rows_.size(); index-- > 0;) {
    rows_[index].isShown = false;
    if (rows_[index].isEssential) essential.push_back(index);
  }
  std::stable_partition(essential.begin(), essential.end(), [&](std::size_t index) {
    return rows_[index].step.decisive || rows_[index].step.fails;
  });
  essential.resize(std::min(essential.size(), kMostRows));

  std::vector<std::pair<std::size_t, std::size_t>> byDistance;
  for (std::size_t index = 0; index < rows_.size(); ++index) {
    if (story_.deeds[rows_[index].first].isAllLibrary && !rows_[index].isEssential) continue;
    std::size_t least = SIZE_MAX;
    for (const std::size_t key : essential) {
      // What comes before a step leads to it.
      const std::size_t distance = index <= key ? key - index : 2 * (index - key);
      if (index == key || isRelated(rows_[index], rows_[key])) {
        least = std::min(least, distance);
      } else if (turnOf(rows_[index]) == turnOf(rows_[key]) && distance <= kNeighbouringRows) {
        least = std::min(least, distance == 1 && index < key ? 1 : kUnrelatedDistance + distance);
      }
    }
    if (least != SIZE_MAX) byDistance.emplace_back(least, index);
  }
  std::ranges::sort(byDistance);
  byDistance.resize(std::min(byDistance.size(), std::max(kUsualRows, essential.size())));
  for (const auto& [distance, index] : byDistance) rows_[index].isShown = true;
}

std::vector<StoryTurn> ShortStory::turns() const {
  std::vector<StoryTurn> turns;
  const Row* previous = nullptr;
  std::map<std::size_t, std::uint32_t> shownIn;  ///< The row of each deed, counted over those shown.
  std::uint32_t shown = 0;
  for (const Row& row : rows_) {
    if (!row.isShown) continue;
    if (previous == nullptr || turnOf(*previous) != turnOf(row)) turns.push_back(story_.turns[turnOf(row)]);
    StoryStep& step = turns.back().steps.emplace_back(row.step);
    for (std::size_t deed = row.first; deed < row.end; ++deed) {
      shownIn[deed] = shown;
      const StoryStep& part = story_.deeds[deed].step;
      const auto source = part.source ? shownIn.find(*part.source) : shownIn.end();
      if (source == shownIn.end() || source->second == shown || (step.source && !part.decisive)) continue;
      step.source = source->second;
      step.link = part.link;
    }
    ++shown;
    previous = &row;
  }
  return turns;
}

std::uint32_t ShortStory::foldedSteps() const {
  return static_cast<std::uint32_t>(story_.deeds.size() - std::ranges::count_if(rows_, &Row::isShown));
}

std::string ShortStory::summary(std::size_t turn) const {
  const auto endOf = [&](std::size_t turns) {
    return std::partition_point(rows_.begin(), rows_.end(),
                                [&](const Row& row) { return turnOf(row) < turns; });
  };
  const std::span all(endOf(turn), endOf(turn + 1));
  std::vector<const Row*> told;
  for (const Row& row : all) {
    if (row.isShown || &row == &all.back()) told.push_back(&row);
  }
  if (told.size() > kMostRowsInSummary) told.erase(told.begin(), told.end() - kMostRowsInSummary);
  std::string text;
  const Row* previous = nullptr;
  for (const Row* row : told) {
    if (row != (previous == nullptr ? &all.front() : previous + 1)) text += text.empty() ? "..." : ", ...";
    if (!text.empty()) text += ", ";
    const SourceLine& where = row->step.where;
    if ((previous == nullptr || !sameLine(previous->step.where, where)) && !where.file.empty())
      text += shortLine(where) + " ";
    text += row->step.text;
    previous = row;
  }
  return text;
}

}  // namespace heddle
