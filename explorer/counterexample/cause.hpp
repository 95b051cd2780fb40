// Says why a violation happens, in a sentence or two.
#pragma once

#include "explorer/counterexample/narrator.hpp"

namespace heddle {

/// Call at the failure, once the narrator has told it. Marks the steps that it speaks of as decisive. Empty
/// if there is nothing to say.
std::string explainCause(Execution& execution, Narrator& narrator, const Fault& fault,
                         const Evidence& evidence);

/// What the parts of a cause share: finding steps, and putting them into words.
class Citations {
 public:
  explicit Citations(Story& story) : story_(story) {}

  /// Each is null if that was not told.
  [[nodiscard]] Deed* operation(EventId event) const;
  [[nodiscard]] Deed* access(EventId event, Range memory, std::optional<bool> writes = {}) const;
  /// The thread's last operation up to `event`.
  [[nodiscard]] Deed* lastOperation(ThreadId thread, EventId event) const;

  /// " (pool.cpp:21)", or " (line 21)" in the file that was named last. The deed becomes decisive.
  std::string at(Deed& deed);
  /// "wrote stopping_ (line 21)", in the given form of the verb. An object just named becomes "it".
  std::string did(Deed& deed, std::string_view Verb::*form = &Verb::past);
  /// The deed's object, or a stand-in for one inside a library.
  static std::string objectOf(const Deed& deed, std::string_view standIn);
  /// The call, if the user does not know the object.
  static const Phrase& phraseOf(const Deed& deed);

  /// Says that `main` is over, if it was at one of the deeds that were cited.
  std::string teardown;

 private:
  Story& story_;
  std::string file_;
  std::string object_;
};

/// Who holds and who wants which lock at a deadlock. Empty if no thread waits for one that is held.
std::string explainLocks(Execution& execution, Narrator& narrator, Citations& citations);
/// Why nothing orders the two accesses of a race, or a use and a release of memory.
std::string explainAccesses(Execution& execution, Story& story, const Fault& fault, Citations& citations);

}  // namespace heddle
