// Stream sockets: TCP over loopback, and local ones. The two ends of a connection have one home.
#include <fcntl.h>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/objects/socket.hpp"
#include "runtime/kernel/socket_names.hpp"

namespace heddle::kernel {
namespace {

constexpr std::size_t kLargestSegment = 32768;
/// TCP adds to its last segment while that is smaller.
constexpr std::size_t kSmallSegment = 1024;

class StreamSocket final : public Socket {
 public:
  [[nodiscard]] std::unique_ptr<KernelObject> clone() const override {
    return std::make_unique<StreamSocket>(*this);
  }
  [[nodiscard]] int type() const override { return SOCK_STREAM; }
  [[nodiscard]] const char* noun() const override {
    return own.phase == Phase::Listening         ? "listening socket"
           : own.isUnaccepted || (id() & 1) == 0 ? "socket"
                                                 : "peer of the socket";
  }
  [[nodiscard]] const char* obstacle(Events awaited) const override {
    if (own.phase != Phase::Listening) return (awaited & POLLIN) != 0 ? "has received nothing" : "is full";
    return (awaited & POLLIN) != 0 ? "has no connection to accept" : "has a full backlog";
  }

  [[nodiscard]] Events readiness(const Domain& domain) const override {
    if (own.phase == Phase::Listening) return commonReadiness();
    const Events writable = isLocal() ? kWritable | POLLWRBAND : kWritable;
    if (own.phase != Phase::Connected) return commonReadiness() | writable | POLLHUP;
    return commonReadiness() | (hasRoom(domain) || (own.sendsNoMore && !isLocal()) ? writable : 0);
  }

  Result read(Transaction& transaction) override {
    const Request& request = transaction.request;
    if (request.size == 0 && !request.isSocketCall) return 0;
    if (isLocal() && own.phase != Phase::Connected) return -EINVAL;
    if (own.phase == Phase::Listening) return -ENOTCONN;
    if (own.received.empty()) {
      if (own.sawEnd) return 0;
      if (own.error != 0) return takeError();
      return own.receivesNoMore ? 0 : own.phase == Phase::Connected ? -EAGAIN : -ENOTCONN;
    }
    std::string bytes;
    for (const Packet& packet : own.received)
      bytes += packet.bytes.bytes().substr(0, request.size - bytes.size());
    const bool peeks = (request.flags & MSG_PEEK) != 0;
    if ((request.flags & MSG_WAITALL) == 0) bytes.resize(transaction.shorten(bytes.size()));
    if (!peeks) consume(transaction.domain, bytes.size());
    // The rest of a short read arrives afterwards.
    if (transaction.cut != 0) transaction.domain.wake(id(), kReadable);
    transaction.reply.data = Blob::of(bytes);
    if (isLocal()) transaction.reply.address = own.peerName;
    return std::ssize(bytes);
  }

  Result write(Transaction& transaction) override {
    Domain& domain = transaction.domain;
    const bool isConnected = own.phase == Phase::Connected;
    if (isLocal() && !transaction.request.address.empty()) return isConnected ? -EISCONN : -EOPNOTSUPP;
    if (isLocal() && !isConnected) return -ENOTCONN;
    if (!isLocal() && own.error != 0) return takeError();
    if (!isConnected || own.sendsNoMore) return -EPIPE;
    std::string_view bytes = transaction.request.data.bytes();
    if (bytes.empty()) return 0;
    StreamSocket& other = peer(domain);
    if (!isLocal() && (!other.isOpen() || (other.own.receivesNoMore && other.own.sendsNoMore))) {
      other.reset(domain);
      reset(domain);
      return std::ssize(bytes);
    }
    if (other.queuedCost() >= capacity(domain)) return -EAGAIN;
    if (!transaction.reply.mayWait) bytes = bytes.substr(0, transaction.shorten(bytes.size()));
    const std::size_t taken = other.receive(bytes, capacity(domain));
    domain.wake(other.id(), kReadable);
    // The room that a short write lacked comes afterwards.
    if (transaction.cut != 0) domain.wake(id(), kWritable);
    return static_cast<Result>(taken);
  }

  [[nodiscard]] Result unreadBytes(const Domain& /*domain*/) const override {
    std::size_t count = 0;
    for (const Packet& packet : own.received) count += packet.bytes.size();
    return own.phase == Phase::Listening ? -EINVAL : static_cast<Result>(count);
  }

  Result shutDown(Domain& domain, int how) override {
    const bool stopsListening = !isLocal() && own.phase == Phase::Listening;
    if (stopsListening && how == SHUT_WR) return 0;
    const bool sendsEnd = how != SHUT_RD && !own.sendsNoMore;
    if (stopsListening) {
      own.phase = Phase::Fresh;
    } else {
      own.receivesNoMore |= how != SHUT_WR;
      own.sendsNoMore |= how != SHUT_RD;
    }
    domain.wake(id());
    if (own.phase != Phase::Connected) return isLocal() || stopsListening ? 0 : -ENOTCONN;
    own.isConnecting = false;
    if (isLocal()) {
      peer(domain).own.sendsNoMore |= own.receivesNoMore;
      peer(domain).own.receivesNoMore |= own.sendsNoMore;
      domain.wake(own.peer);
    } else if (sendsEnd) {
      sendEnd(domain);
    }
    return 0;
  }

  void close(Transaction& transaction) override {
    Domain& domain = transaction.domain;
    if (own.ownsName) transaction.reply.address = nameKey(own.name, type());
    transaction.reply.data = std::exchange(own.backlog, {}).blob;
    // Nobody can be waiting on one that never had a connection.
    if (own.peer == 0 && own.phase != Phase::Listening) return domain.erase(id());
    if (own.phase != Phase::Connected) return;
    const auto lingering = option(SOL_SOCKET, SO_LINGER).as<linger>();
    const bool losesData = !own.received.empty() || own.isUnaccepted;
    if (isLocal()) {
      peer(domain).own.receivesNoMore = peer(domain).own.sendsNoMore = true;
      if (losesData) peer(domain).own.error = ECONNRESET;
      domain.wake(own.peer);
    } else if (losesData || (lingering.l_onoff != 0 && lingering.l_linger == 0)) {
      peer(domain).reset(domain);
    } else if (!own.sendsNoMore) {
      sendEnd(domain);
    }
    own.received = {};
  }

 private:
  [[nodiscard]] StreamSocket& peer(const Domain& domain) const {
    return *domain.find<StreamSocket>(own.peer);
  }

  [[nodiscard]] std::size_t capacity(const Domain& domain) const {
    return bufferSize(SO_SNDBUF) + (isLocal() ? 0 : peer(domain).bufferSize(SO_RCVBUF));
  }

  /// A write may succeed long before `poll` says that it will.
  [[nodiscard]] bool hasRoom(const Domain& domain) const {
    return peer(domain).queuedCost() <= (isLocal() ? capacity(domain) / 4 : capacity(domain) * 2 / 3);
  }

  std::size_t receive(std::string_view bytes, std::size_t capacity) {
    std::size_t taken = 0;
    while (taken < bytes.size() && queuedCost() < capacity) {
      const std::string_view part = bytes.substr(taken, std::min(kLargestSegment, capacity / 2));
      taken += part.size();
      own.received.edit([&](std::vector<Packet>& packets) {
        if (isLocal() || packets.empty() || packets.back().bytes.size() >= kSmallSegment)
          packets.emplace_back();
        packets.back().bytes = Blob::of(std::string(packets.back().bytes.bytes()).append(part));
      });
    }
    noteIfFilling(capacity);
    return taken;
  }

  void consume(Domain& domain, std::size_t count) {
    const StreamSocket& sender = peer(domain);
    const bool hadRoom = sender.hasRoom(domain);
    const std::size_t before = own.received.size();
    own.received.edit([&](std::vector<Packet>& packets) {
      while (count != 0 && count >= packets[0].bytes.size()) {
        count -= packets[0].bytes.size();
        packets.erase(packets.begin());
      }
      if (count != 0) packets[0].bytes = Blob::of(packets[0].bytes.bytes().substr(count));
    });
    const bool tells = isLocal() ? own.received.size() < before : !hadRoom;
    if (tells && sender.hasRoom(domain)) domain.wake(own.peer, kWritable | POLLWRBAND);
  }

  /// TCP's FIN.
  void sendEnd(Domain& domain) {
    StreamSocket& other = peer(domain);
    other.own.receivesNoMore = other.own.sawEnd = true;
    if (own.sawEnd) own.phase = other.own.phase = Phase::Ended;
    domain.wake(own.peer);
  }

  /// On TCP's RST.
  void reset(Domain& domain) {
    if (own.phase != Phase::Connected) return;
    own.error = own.sawEnd && !own.sendsNoMore ? EPIPE : ECONNRESET;
    own.phase = Phase::Ended;
    own.receivesNoMore = own.sendsNoMore = true;
    domain.wake(id());
  }
};

/// An error, unless the socket is free to connect. It tells how an earlier attempt ended.
Result checkUnconnected(Transaction& transaction) {
  SocketState& own = transaction.object<Socket>()->own;
  if (std::exchange(own.isConnecting, false)) {
    if (own.phase == Socket::Phase::Connected) return 1;
    own.receivesNoMore = own.sendsNoMore = false;
    const int error = std::exchange(own.error, 0);
    return error != 0 ? -error : -ECONNABORTED;
  }
  if (own.phase == Socket::Phase::Fresh) return 0;
  return own.phase == Socket::Phase::Listening && own.family == AF_UNIX ? -EINVAL : -EISCONN;
}

/// Makes the end that the listener will hand out.
Result makeOtherEnd(Transaction& transaction) {
  const Request& request = transaction.request;
  SocketState& own = transaction.object<Socket>()->own;
  if (own.phase != Socket::Phase::Fresh) return -EISCONN;
  if (own.name.empty() && own.family != AF_UNIX) own.name = ephemeralName(own.family, request.object);
  own.peer = siblingOf(request.object);
  own.peerName = request.address;
  own.phase = Socket::Phase::Connected;
  own.isConnecting = request.flags != 0;
  if (own.family != AF_UNIX) own.receivesNoMore = own.sendsNoMore = false;
  makeStreamSocket(transaction.domain, own.peer, O_RDWR).own = {.name = request.address,
                                                                .peerName = reachedAs(own.name),
                                                                .peer = request.object,
                                                                .family = own.family,
                                                                .phase = Socket::Phase::Connected,
                                                                .isUnaccepted = true};
  transaction.domain.wake(request.object);
  return 0;
}

Result joinBacklog(Transaction& transaction) {
  Socket& listener = *transaction.object<Socket>();
  if (listener.type() != SOCK_STREAM) return -EPROTOTYPE;
  SocketState& own = listener.own;
  if (!listener.isOpen() || own.phase != Socket::Phase::Listening || own.receivesNoMore) return -ECONNREFUSED;
  if (own.backlog.size() > own.backlogLimit) return -EAGAIN;
  own.backlog.push(transaction.request.argument);
  transaction.domain.wake(listener.id(), kReadable);
  return 0;
}

/// With `flags` set, the error is kept for later.
Result failToConnect(Transaction& transaction) {
  const Request& request = transaction.request;
  Socket* socket = transaction.object<Socket>();
  if (socket == nullptr) return 0;
  SocketState& own = socket->own;
  transaction.domain.erase(std::exchange(own.peer, 0));
  own.peerName = {};
  if (!own.ownsName) own.name = {};
  own.phase = Socket::Phase::Fresh;
  if (request.flags == 0) return -static_cast<Result>(request.argument);
  own.error = static_cast<std::int32_t>(request.argument);
  own.isConnecting = own.receivesNoMore = own.sendsNoMore = true;
  transaction.domain.wake(request.object);
  return -EINPROGRESS;
}

}  // namespace

Socket& makeStreamSocket(Domain& domain, ObjectId id, int statusFlags) {
  return domain.make<StreamSocket>(id, statusFlags);
}

// Over loopback the handshake is done before `connect` returns, although one that may not block says
// otherwise.
Result connectStream(const Socket& socket, Blob name, Blob call) {
  const ObjectId id = socket.id();
  const bool mayWait = (socket.description.statusFlags & O_NONBLOCK) == 0;
  const bool tellsLater = !mayWait && !socket.isLocal();
  const Result state = submit({.procedure = checkUnconnected, .object = id}).result;
  if (state != 0 && !socket.isLocal()) return std::min<Result>(state, 0);
  const Result listener = socketNamed(name, SOCK_STREAM);
  Result result = std::min<Result>(listener, 0);
  if (state != 0) return result != 0 ? result : state;
  if (result == 0) {
    const Reply made =
        submit({.procedure = makeOtherEnd, .object = id, .flags = tellsLater, .address = name});
    if (made.status == Reply::Status::Closed || made.result != 0)
      return made.result != 0 ? made.result : -EBADF;
    const Nanoseconds limit = socket.timeLimit(POLLOUT);
    const Reply joined = submit({.procedure = joinBacklog,
                                 .call = call,
                                 .object = static_cast<ObjectId>(listener),
                                 .argument = siblingOf(id),
                                 .timeout = !mayWait     ? 0
                                            : limit != 0 ? limit
                                                         : kForever,
                                 .awaited = POLLOUT,
                                 .outlivesObject = true});
    result = joined.status == Reply::Status::Closed ? -ECONNREFUSED : joined.result;
  }
  if (result == 0) return tellsLater ? -EINPROGRESS : 0;
  if ((result == -EAGAIN || result == -EINTR) && !socket.isLocal()) {
    refuse(
        "a connection that is left waiting for room in a backlog is not modelled: give listen a larger one");
  }
  return submit({.procedure = failToConnect,
                 .call = listener < 0 ? call : Blob{},
                 .object = id,
                 .flags = tellsLater,
                 .argument = static_cast<std::uint64_t>(-result)})
      .result;
}

}  // namespace heddle::kernel
