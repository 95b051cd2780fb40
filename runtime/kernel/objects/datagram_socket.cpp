// Datagram sockets: UDP over loopback, which drops what does not fit, and local ones, whose senders wait.
#include "runtime/kernel/call.hpp"
#include "runtime/kernel/objects/socket.hpp"
#include "runtime/kernel/socket_names.hpp"

namespace heddle::kernel {
namespace {

constexpr std::size_t kLargestUdpPayload = 65507;

struct Route {
  Blob sender;
  Blob destination;
  ObjectId peer;  ///< Of a local socket that sends to the one that it is connected to.
  Nanoseconds timeout;
  std::uint32_t family;
  std::uint32_t reportsRefusal;
};

class DatagramSocket final : public Socket {
 public:
  [[nodiscard]] std::unique_ptr<KernelObject> clone() const override {
    return std::make_unique<DatagramSocket>(*this);
  }
  [[nodiscard]] int type() const override { return SOCK_DGRAM; }
  [[nodiscard]] const char* noun() const override { return "datagram socket"; }
  [[nodiscard]] bool hasExactEdges(Events events) const override {
    return !isLocal() || (events & POLLOUT) == 0;
  }

  [[nodiscard]] Events readiness(const Domain& domain) const override {
    const auto* other = domain.find<DatagramSocket>(own.peer);
    const bool hasRoom = other == nullptr || other->queuedCost() <= other->bufferSize(SO_RCVBUF) / 4;
    return commonReadiness() | (hasRoom ? kWritable | POLLWRBAND : 0);
  }

  Result read(Transaction& transaction) override {
    const Request& request = transaction.request;
    if (request.size == 0 && !request.isSocketCall) return 0;
    if (own.error != 0) return takeError();
    if (own.received.empty()) return own.receivesNoMore && transaction.reply.mayWait ? 0 : -EAGAIN;
    const bool peeks = (request.flags & MSG_PEEK) != 0;
    const Packet packet = peeks ? *own.received.begin() : own.received.pop();
    for (const auto& object : transaction.domain.objects()) {
      const auto* sender = dynamic_cast<const DatagramSocket*>(object.get());
      if (!peeks && sender != nullptr && sender->own.peer == id() &&
          (sender->readiness(transaction.domain) & POLLOUT) != 0) {
        transaction.domain.wake(sender->id(), kWritable | POLLWRBAND);
      }
    }
    Reply& reply = transaction.reply;
    reply.data = Blob::of(packet.bytes.bytes().substr(0, request.size));
    reply.address = packet.sender;
    reply.argument = kIsDatagram | (reply.data != packet.bytes ? MSG_TRUNC : 0);
    return static_cast<Result>(((request.flags & MSG_TRUNC) != 0 ? packet.bytes : reply.data).size());
  }

  Result write(Transaction& transaction) override {
    const Request& request = transaction.request;
    const bool isAddressed = !request.address.empty();
    transaction.reply.argument = kIsDatagram;
    if (isLocal() && own.error != 0) return takeError();
    if (isLocal() && own.sendsNoMore) return -EPIPE;
    if (!isAddressed && own.phase != Phase::Connected) return isLocal() ? -ENOTCONN : -EDESTADDRREQ;
    if (isAddressed && familyOf(request.address) != own.family) return isLocal() ? -EINVAL : -EAFNOSUPPORT;
    if (request.data.size() > (isLocal() ? bufferSize(SO_SNDBUF) - 32 : kLargestUdpPayload)) return -EMSGSIZE;
    if (own.error != 0) return takeError();
    if (own.sendsNoMore) return -EPIPE;
    // Loopback gives the room back at once, which is an edge.
    if (!isLocal()) transaction.domain.wake(id(), kWritable | POLLWRBAND);
    const Nanoseconds limit = timeLimit(POLLOUT);
    const Blob destination = isAddressed ? request.address : own.peerName;
    transaction.reply.data =
        blobOf(Route{own.name, destination, isAddressed ? 0 : own.peer,
                     !transaction.reply.mayWait ? 0
                     : limit != 0               ? limit
                                                : kForever,
                     own.family, own.phase == Phase::Connected && destination == own.peerName});
    return kMustBeRouted;
  }

  [[nodiscard]] Result unreadBytes(const Domain& /*domain*/) const override {
    return own.received.empty() ? 0 : static_cast<Result>(own.received.begin()->bytes.size());
  }

  Result shutDown(Domain& domain, int how) override {
    own.receivesNoMore |= how != SHUT_WR;
    own.sendsNoMore |= how != SHUT_RD;
    domain.wake(id());
    return isLocal() || own.phase == Phase::Connected ? 0 : -ENOTCONN;
  }

  void close(Transaction& transaction) override {
    if (own.ownsName) transaction.reply.address = nameKey(own.name, type());
    if (own.peer != 0 && !own.received.empty()) transaction.domain.wake(own.peer, kWritable | POLLWRBAND);
    own.received = {};
  }

  /// `argument` is the sender.
  Result deliver(Transaction& transaction) {
    const Request& request = transaction.request;
    if (!isOpen()) return -ECONNREFUSED;
    if (own.phase == Phase::Connected &&
        (isLocal() ? own.peer != request.argument : own.peerName != request.address)) {
      return isLocal() ? -EPERM : -ECONNREFUSED;
    }
    if (isLocal() && own.receivesNoMore) return -EPIPE;
    const auto size = static_cast<Result>(request.data.size());
    if (queuedCost() >= bufferSize(SO_RCVBUF)) return isLocal() ? -EAGAIN : size;
    own.received.push({request.data, request.address});
    noteIfFilling(bufferSize(SO_RCVBUF));
    transaction.domain.wake(id(), kReadable);
    return size;
  }
};

/// The socket that it is connected to has gone, or there was none.
Result noteRefusal(Transaction& transaction) {
  Socket& socket = *transaction.object<Socket>();
  if (socket.isLocal()) {
    socket.own.phase = Socket::Phase::Fresh;
    socket.own.peer = 0;
    socket.own.peerName = {};
    socket.own.received = {};
  } else {
    socket.own.error = ECONNREFUSED;
    transaction.domain.wake(socket.id(), POLLERR);
  }
  return 0;
}

}  // namespace

Socket& makeDatagramSocket(Domain& domain, ObjectId id, int statusFlags) {
  return domain.make<DatagramSocket>(id, statusFlags);
}

// A local socket's room for writing is its peer's, so the two have to share a domain.
Result connectDatagram(const Socket& socket, Blob name, Blob call) {
  Result peer = 0;
  if (socket.isLocal()) {
    peer = socketNamed(name, SOCK_DGRAM);
    if (peer < 0) return peer;
    unite(socket.id(), peer);
  } else if (socket.own.name.empty()) {
    bindSocket(socket.id(), SOCK_DGRAM, loopbackName(socket.own.family), {});
  }
  const auto connect = [](Transaction& transaction) -> Result {
    const Request& request = transaction.request;
    if (request.argument != 0 && transaction.domain.find<DatagramSocket>(request.argument) == nullptr) {
      return -EPROTOTYPE;
    }
    SocketState& own = transaction.object<Socket>()->own;
    own.phase = Socket::Phase::Connected;
    own.peer = request.argument;
    own.peerName = request.address;
    return 0;
  };
  return submit({.procedure = connect,
                 .call = call,
                 .object = socket.id(),
                 .argument = static_cast<ObjectId>(peer),
                 .address = name})
      .result;
}

Result sendDatagram(const Request& request, const Reply& routed) {
  auto route = routed.data.as<Route>();
  const bool isLocal = route.family == AF_UNIX;
  if (!isLocal && route.sender.empty()) {
    route.sender =
        bindSocket(request.object, SOCK_DGRAM, unspecifiedName(static_cast<int>(route.family)), {}).address;
  }
  Result result =
      route.peer != 0 ? static_cast<Result>(route.peer) : socketNamed(route.destination, SOCK_DGRAM);
  if (result > 0) {
    const auto deliver = [](Transaction& transaction) -> Result {
      auto* receiver = transaction.object<DatagramSocket>();
      return receiver == nullptr ? -EPROTOTYPE : receiver->deliver(transaction);
    };
    const Reply reply = submit({.procedure = deliver,
                                .call = request.call,
                                .object = static_cast<ObjectId>(result),
                                .argument = request.object,
                                .data = request.data,
                                .address = reachedAs(route.sender),
                                .timeout = isLocal ? route.timeout : 0,
                                .awaited = POLLOUT,
                                .outlivesObject = true});
    result = reply.status == Reply::Status::Closed ? -ECONNREFUSED : reply.result;
  }
  if (result != -ECONNREFUSED) return result;
  if (isLocal ? route.peer != 0 : route.reportsRefusal != 0)
    submit({.procedure = noteRefusal, .object = request.object});
  return isLocal ? result : static_cast<Result>(request.data.size());
}

}  // namespace heddle::kernel
