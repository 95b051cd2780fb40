// Carries requests to workers and their replies back. Each slot has a TBB task, which does the coding and
// the waiting, so that the one thread that uses the pool only makes decisions.
#pragma once

#include <limits>
#include <memory>

#include "explorer/coordinator/stop.hpp"
#include "explorer/coordinator/workers/connection.hpp"

namespace heddle {

/// How a request has ended.
struct Response {
  unsigned slot = 0;
  std::optional<Reply> reply;  ///< Empty if the worker died.
  std::string exitReason;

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

/// A worker runs one test with one set of settings. A slot keeps a worker for each set that it is asked to
/// use, and has at most one request open.
class Pool {
 public:
  Pool(TestBinary binary, Launcher launcher);
  ~Pool();

  [[nodiscard]] const TestBinary& binary() const;
  [[nodiscard]] unsigned slots() const;
  /// Whether a worker's helpers can use the other slots' cores.
  [[nodiscard]] bool isLocal() const;

  /// Terminates all workers, except one that awaits its test with these settings. Those that start from now
  /// on get this assignment.
  void assign(Assignment assignment);
  /// Kills the worker that had the slot's latest request. Its response, if one is owed, never comes.
  void terminate(unsigned slot);
  /// Kills the workers that have these settings. None may owe a response.
  void terminate(const Settings& settings);

  /// Goes to the slot's worker with these settings, in place of the assigned ones; it is started if need be.
  void submit(unsigned slot, Request request, const Settings& settings);
  void askToHandBack(unsigned slot);
  /// Waits at most `seconds`, and less so that callers notice a `Stop`. Throws `CheckError` if a worker does
  /// not greet.
  std::optional<Response> next(double seconds = std::numeric_limits<double>::infinity());

  /// Puts the request to the slots from `first` to before `end`, once more to any whose worker dies, and
  /// waits. No other response may be owed. Throws `CheckError`, or `Stopped` when `stop` is due.
  std::vector<Response> askEach(unsigned first, unsigned end, const Request& request, const Stop& stop,
                                const std::function<void()>& whileWaiting = {});

  template <typename Expected>
  Expected ask(const Request& request, const Stop& stop, const std::function<void()>& whileWaiting = {}) {
    return askEach(0, 1, request, stop, whileWaiting).front().take<Expected>();
  }

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace heddle
