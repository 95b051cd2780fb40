// Carries requests to workers and their replies back. TBB's threads do the coding and the waiting, so that
// the one thread that uses the pool only makes decisions.
#pragma once

#include <limits>
#include <memory>

#include "explorer/coordinator/connection.hpp"
#include "explorer/coordinator/stop.hpp"

namespace heddle {

struct Answer {
  unsigned seat = 0;
  std::optional<Reply> reply;  ///< Empty if the worker died; its seat is then vacant.
  std::string fate;

  /// Throws `CheckError` if the worker sent a `Failure` or anything else.
  template <typename Expected>
  Expected take() {
    if (auto* expected = std::get_if<Expected>(&reply.value())) return std::move(*expected);
    reject();
  }
  [[noreturn]] void reject() const;
  /// Throws `CheckError`.
  [[noreturn]] void reportSecondDeath() const;
};

class Pool {
 public:
  Pool(Program program, Site site);
  ~Pool();

  [[nodiscard]] const Program& program() const;
  [[nodiscard]] unsigned seats() const;

  /// Dismisses all workers. Those that start from now on get this assignment.
  void assign(Assignment assignment);
  /// Kills the seat's worker, if it has one. Its answer never comes.
  void dismiss(unsigned seat);

  /// The seat must owe no answer. A worker is started if it is vacant.
  void submit(unsigned seat, Request request);
  void askToHandBack(unsigned seat);
  /// Waits at most `seconds`, and less so that callers notice a `Stop`. Throws `CheckError` if a worker does
  /// not greet.
  std::optional<Answer> next(double seconds = std::numeric_limits<double>::infinity());

  /// Puts the request to the first `count` seats, once more to any that dies, and waits. No other answer may
  /// be owed. Throws `CheckError`, or `Stopped` when `stop`, which may be null, is due.
  std::vector<Answer> askEach(unsigned count, const Request& request, const Stop* stop);

  template <typename Expected>
  Expected ask(const Request& request, const Stop* stop) {
    return askEach(1, request, stop).front().take<Expected>();
  }

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace heddle
