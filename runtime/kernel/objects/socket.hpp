// What sockets of every type have. Both ends of a connection are the test's own, and nothing is ever lost.
#pragma once

#include <sys/socket.h>

#include "runtime/kernel/transaction.hpp"

namespace heddle::kernel {

struct Packet {
  Blob bytes;
  Blob sender;
};

struct SocketOption {
  std::int32_t level;
  std::int32_t name;
  Blob value;
};

struct SocketState {
  enum class Phase : std::uint8_t { Fresh, Listening, Connected, Ended };

  Blob name;  ///< See socket_names.hpp.
  Blob peerName;
  ObjectId peer;
  List<Packet> received;
  List<ObjectId> backlog;
  List<SocketOption> options;
  std::int32_t error;
  std::uint32_t backlogLimit;
  std::uint8_t family;
  Phase phase;
  bool ownsName;
  bool receivesNoMore;
  bool sendsNoMore;
  bool sawEnd;        ///< The peer has said that it sends no more.
  bool isConnecting;  ///< `connect` has yet to tell how an attempt that did not block has ended.
  bool isUnaccepted;
};

class Socket : public KernelObject {
 public:
  using Phase = SocketState::Phase;

  [[nodiscard]] Blob state() const override { return blobOf(own); }
  [[nodiscard]] mode_t fileType() const override { return S_IFSOCK; }
  [[nodiscard]] Nanoseconds timeLimit(Events awaited) const override;

  [[nodiscard]] virtual int type() const = 0;
  /// `how` has been checked.
  virtual Result shutDown(Domain& domain, int how) = 0;

  [[nodiscard]] bool isLocal() const { return own.family == AF_UNIX; }
  /// Empty if it has not been set.
  [[nodiscard]] Blob option(int level, int name) const;
  /// Whether it asks to be bound beside another socket.
  [[nodiscard]] bool sharesPort() const {
    return !isLocal() && (option(SOL_SOCKET, SO_REUSEPORT).as<int>() != 0 ||
                          (type() == SOCK_DGRAM && option(SOL_SOCKET, SO_REUSEADDR).as<int>() != 0));
  }
  /// `SO_SNDBUF` or `SO_RCVBUF`.
  [[nodiscard]] std::size_t bufferSize(int which) const;

  SocketState own{};

 protected:
  /// Call after adding to the received packets. How much a socket takes depends on the kernel's settings.
  void noteIfFilling(std::size_t capacity) const;
  /// What the received packets take of a buffer.
  [[nodiscard]] std::size_t queuedCost() const;
  [[nodiscard]] Events commonReadiness() const;
  Result takeError() { return -std::exchange(own.error, 0); }
};

/// The reply of a write that a datagram socket can't finish in its own domain. See `sendDatagram`.
inline constexpr Result kMustBeRouted = -EREMOTE;

/// In the argument of a transfer's reply, beside `msg_flags`.
inline constexpr std::uint64_t kIsDatagram = std::uint64_t{1} << 32;

Socket& makeStreamSocket(Domain& domain, ObjectId id, int statusFlags);
Socket& makeDatagramSocket(Domain& domain, ObjectId id, int statusFlags);

// Each of these takes several transactions, as the two sockets need not share a domain.
Result connectStream(const Socket& socket, Blob name, Blob call);
Result connectDatagram(const Socket& socket, Blob name, Blob call);
/// `request` is the write that had to be routed, and `route` its reply.
Result sendDatagram(const Request& request, const Reply& route);

}  // namespace heddle::kernel
