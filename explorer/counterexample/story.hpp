// A run's story, with what it takes to shorten it and to word its cause.
#pragma once

#include <algorithm>

#include "explorer/counterexample/phrases.hpp"
#include "explorer/protocol/result.hpp"
#include "runtime/vocabulary/bytes.hpp"

namespace heddle {

/// A step of the story.
struct Deed {
  StoryStep step;
  std::size_t turn = 0;
  ThreadId thread = 0;
  EventId event = 0;  ///< Its operation, or the thread's last before it.
  bool isOperation = false;
  Action action = Action::Internal;
  bool endsWait = false;      ///< It releases the mutex as a wait on a condition variable begins.
  bool movesThreads = false;  ///< It starts, joins or waits for one.
  Range memory;
  bool writes = false;
  Phrase phrase;
  Phrase call;  ///< The call into a library that it is part of.
  /// The user has no line for it: the thread runs nothing but a library's code.
  bool isAllLibrary = false;
  bool isNotable = false;  ///< It is odd, or a note speaks of it. No story leaves it out.
  EventId missed = 0;      ///< If it is stale: the write that it passed over.
  std::string teardown;    ///< If the root is leaving `main`: a sentence that says so.

  /// Whether its line is the user's or another library's, rather than the standard library's.
  [[nodiscard]] bool hasReadableLine() const {
    return !step.where.file.empty() &&
           !(isAllLibrary && std::ranges::all_of(step.frames, &LibraryFrame::isStandard));
  }
};

inline bool overlap(Range one, Range other) { return one.begin < other.end && other.begin < one.end; }

inline bool sameLine(const SourceLine& one, const SourceLine& other) {
  return one.line == other.line && one.file == other.file;
}

struct Story {
  std::vector<StoryTurn> turns;  ///< Without their steps.
  std::vector<Deed> deeds;

  [[nodiscard]] std::vector<StoryTurn> inFull() const {
    std::vector<StoryTurn> full = turns;
    for (const Deed& deed : deeds) full[deed.turn].steps.push_back(deed.step);
    return full;
  }
};

}  // namespace heddle
