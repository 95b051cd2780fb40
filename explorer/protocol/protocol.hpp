// What `explorer` and a worker say to each other.
//
// A worker is the test binary, started with kWorkerVariable naming a connected stream socket. It sends a
// Greeting, receives an Assignment, and then answers one Request at a time until the socket closes. It
// keeps nothing between requests that matters to the result, so any request may go to any worker, or
// be sent again. Its standard streams are its own affair: it redirects them.
#pragma once

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "explorer/protocol/result.hpp"
#include "reductions/graph/plan.hpp"
#include "runtime/vocabulary/worker.hpp"

namespace heddle {

inline constexpr std::uint32_t kProtocolVersion = 1;
/// Asks a worker to answer its `Explore` after the current execution. Harmless once it has greeted.
inline constexpr int kHandBackSignal = SIGURG;

struct Assignment {
  std::string test;  ///< Empty for a worker that is only asked to `List`.
  Settings settings;
};

namespace request {
/// Answered by `Tests`. Must be the worker's first request, and its last unless it `awaitsTest`.
struct List {
  bool mayAwaitTest =
      false;  ///< It gives no names if the program does not come to `main` alone and unharmed.
};
/// Runs one fixed schedule twice. Answered by `Fingerprint`, which all processes must agree on.
struct Probe {
  /// In a second request, another process's `Fingerprint::steps`. A `Failure` then names the first that
  /// differs.
  std::vector<std::uint32_t> otherSteps;
  bool mayChangeFiles = true;  ///< As in `Explore`.
};
/// Answered by `Shrunk`.
struct Minimise {
  Finding finding;
  Facts facts;
  double seconds = 0;
};
/// Answered by `Replayed`. Must be the worker's only request, so that all the test's output is caught.
struct Replay {
  Script script;
  bool stopForDebugger = false;  ///< Raises SIGTRAP on the failing thread's stack at the first violation.
  double seconds = 10;           ///< For finding the cause and naming variables. The run itself is not cut.
};
}  // namespace request

namespace reply {
struct Greeting {
  std::uint32_t version = kProtocolVersion;
};
struct Tests {
  std::vector<std::string> names;
  bool awaitsTest = false;  ///< The worker may be assigned any of them, with the same settings.
};
struct Fingerprint {
  std::uint64_t hash = 0;
  /// Those that the test really runs with, if it changes the assigned ones. The search assigns them to fresh
  /// workers. A timed simulation has the strategy `Random`, with its own seed and iterations.
  std::optional<Settings> settings;
  std::vector<std::uint32_t> steps;  ///< A digest of each, unless `hash` covers them.
  bool changesFiles = false;
};
struct Shrunk {
  Script script;  ///< Without comments or program arguments.
  bool minimal = false;
  std::optional<bool> alsoUnderSc;
  std::string minimalWithout;
};
struct Replayed {
  /// In order of occurrence, each with its story, output and the script with fresh comments.
  std::vector<Violation> violations;
  Tally tally;
};
/// In answer to any request: the test can't be checked. The worker then exits.
struct Failure {
  std::string message;
  std::uint32_t scriptLine = 0;  ///< If a script does not fit the program.
};
}  // namespace reply

using Request = std::variant<Assignment, request::List, request::Probe, request::Explore, request::Estimate,
                             request::Minimise, request::Replay>;
using Reply = std::variant<reply::Greeting, reply::Tests, reply::Fingerprint, reply::Progress,
                           reply::Forecast, reply::Shrunk, reply::Replayed, reply::Failure>;

/// A message as it travels, for a carrier other than `Channel`. Decoding gives nothing if it is malformed.
using Bytes = std::vector<std::uint8_t>;
Bytes encode(const Request& request);
Bytes encode(const Reply& reply);
std::optional<Request> decodeRequest(const Bytes& bytes);
std::optional<Reply> decodeReply(const Bytes& bytes);

/// One end of the socket, which it does not own. It uses only `read` and `sendto`.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  /// False if the other end has gone.
  bool send(const Request& request) const;
  bool send(const Reply& reply) const;
  /// Empty if the other end has gone.
  [[nodiscard]] std::optional<Request> receiveRequest() const;
  [[nodiscard]] std::optional<Reply> receiveReply() const;

 private:
  int socket_;
};

}  // namespace heddle
