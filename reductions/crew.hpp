// Helpers: copies of a worker's process, which work on one of its requests for a while.
#pragma once

#include <functional>

namespace heddle {

class Results;

class Crew {
 public:
  /// Thrown when a helper has ended without a report. What it was writing to shared memory may be half done.
  struct Lost {};

  virtual ~Crew() = default;

  [[nodiscard]] virtual unsigned vacancies() const = 0;
  [[nodiscard]] virtual bool empty() const = 0;
  /// Copies the process as it stands. The copy runs `job` with results of its own, reports them and ends.
  virtual void hire(const std::function<void(Results&)>& job) = 0;
  /// Adds the counts and facts of the helpers that have ended, or of all once they have, to the request's.
  virtual void collect(bool waitsForAll) = 0;
  /// Ends them all at once, and forgets their work.
  virtual void dismiss() = 0;
};

}  // namespace heddle
