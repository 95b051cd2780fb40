#include "runtime/kernel/objects/socket.hpp"

#include <sys/time.h>

#include "runtime/kernel/call.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle::kernel {

Nanoseconds Socket::timeLimit(Events awaited) const {
  const auto limit = option(SOL_SOCKET, (awaited & POLLIN) != 0 ? SO_RCVTIMEO : SO_SNDTIMEO).as<timeval>();
  return durationOf({limit.tv_sec, limit.tv_usec * 1000}).value_or(0);
}

Blob Socket::option(int level, int name) const {
  for (const SocketOption& set : own.options) {
    if (set.level == level && set.name == name) return set.value;
  }
  return {};
}

// Linux's defaults, as they are on a connection over loopback.
std::size_t Socket::bufferSize(int which) const {
  if (const Blob set = option(SOL_SOCKET, which); !set.empty()) return set.as<unsigned>();
  if (isLocal() || type() == SOCK_DGRAM) return 212'992;
  return which == SO_SNDBUF ? 2'626'560 : 131'072;
}

// Linux counts the memory that a packet takes, which for a small one is mostly its bookkeeping.
std::size_t Socket::queuedCost() const {
  constexpr std::size_t kPacketOverhead = 767;
  std::size_t cost = 0;
  for (const Packet& packet : own.received) cost += packet.bytes.size() + kPacketOverhead;
  return cost;
}

void Socket::noteIfFilling(std::size_t capacity) const {
  constexpr std::size_t kSurelyFits = 32768;
  constexpr std::size_t kLocalDatagrams = 10;  // The default of max_dgram_qlen.
  if (queuedCost() > std::min(kSurelyFits, capacity / 4) ||
      (isLocal() && type() == SOCK_DGRAM && own.received.size() > kLocalDatagrams))
    noteCaveat("a socket held so much unread data that a real one may have been full sooner, or later");
}

Events Socket::commonReadiness() const {
  return (own.error != 0 ? POLLERR : 0) | (own.receivesNoMore && own.sendsNoMore ? POLLHUP : 0) |
         (own.receivesNoMore ? kReadable | POLLRDHUP : 0) |
         (own.received.empty() && own.backlog.empty() ? 0 : kReadable);
}

}  // namespace heddle::kernel
