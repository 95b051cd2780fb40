// Messages between ranks. This is the only user of MPI.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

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
    kGone,  ///< The worker's fate.
  };

  int rank = 0;  ///< The other end.
  Kind kind = kQuit;
  std::uint64_t worker = 0;  ///< Numbered by rank 0, never twice the same.
  Bytes body;
};

/// Initialises MPI, and finalises it. Messages between two ranks keep their order.
class Post {
 public:
  Post();
  Post(const Post&) = delete;
  Post& operator=(const Post&) = delete;
  ~Post();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }

  /// From any thread.
  void send(Message message);
  /// On the constructing thread: moves messages until `done()` and all have been sent.
  void pump(const std::function<void(Message)>& deliver, const std::function<bool()>& done);

 private:
  int rank_ = 0;
  int ranks_ = 1;
  std::mutex mutex_;
  std::condition_variable queued_;
  std::vector<Message> outbox_;
};

}  // namespace heddle
