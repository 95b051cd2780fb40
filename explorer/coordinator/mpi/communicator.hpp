// Messages between ranks. This is the only user of MPI.
#pragma once

#include <functional>

#include "explorer/coordinator/workers/timed_queue.hpp"
#include "explorer/protocol/protocol.hpp"

namespace heddle {

struct Message {
  enum Kind : std::uint8_t {
    kStart,  ///< The build's checksum, the binary and its arguments, each ended by a NUL.
    kRequest,
    kHandBack,
    kKill,
    kQuit,
    kReply,
    kGone,  ///< Why the worker ended.
  };

  int rank = 0;  ///< The other end.
  Kind kind = kQuit;
  std::uint64_t worker = 0;  ///< Numbered by rank 0, never twice the same.
  Bytes body;
};

/// Initialises MPI, and finalises it. Messages between two ranks keep their order.
class Communicator {
 public:
  Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }

  /// From any thread.
  void send(Message message) { outgoing_.push(std::move(message)); }
  /// On the constructing thread: moves messages until `done()` and all have been sent.
  void pump(const std::function<void(Message)>& deliver, const std::function<bool()>& done);

 private:
  int rank_ = 0;
  int ranks_ = 1;
  TimedQueue<Message> outgoing_;
};

}  // namespace heddle
