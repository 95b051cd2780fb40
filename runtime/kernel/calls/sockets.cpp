// The calls that make, connect and use sockets.
#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/objects/socket.hpp"
#include "runtime/kernel/socket_names.hpp"
#include "runtime/kernel/transfers.hpp"

namespace heddle::kernel {
namespace {

constexpr int kCreationFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

void checkKind(const char* call, int family, int type, int protocol) {
  const bool isKnown = type == SOCK_STREAM || type == SOCK_DGRAM;
  const int usual = family == AF_UNIX ? PF_UNIX : type == SOCK_STREAM ? int{IPPROTO_TCP} : int{IPPROTO_UDP};
  if ((family == AF_UNIX || family == AF_INET || family == AF_INET6) && isKnown &&
      (protocol == 0 || protocol == usual)) {
    return;
  }
  refuse(
      fmt::format("{} of family {}, type {} and protocol {} is not modelled: use a stream or datagram socket "
                  "of AF_UNIX, AF_INET or AF_INET6",
                  call, family, type, protocol));
}

/// `argument` is the family, and `size` the type.
Socket& makeSocket(Transaction& transaction, ObjectId id) {
  const Request& request = transaction.request;
  Socket& socket = (request.size == SOCK_STREAM ? makeStreamSocket : makeDatagramSocket)(
      transaction.domain, id, static_cast<int>(request.flags) | O_RDWR);
  socket.own.family = static_cast<std::uint8_t>(request.argument);
  return socket;
}

/// The socket as it is now, or null with the error. It lives as long as the process.
const Socket* inspect(Call& call, int number, Result& error) {
  const auto copy = [](Transaction& transaction) -> Result {
    if (transaction.object<Socket>() == nullptr) return -ENOTSOCK;
    transaction.reply.argument = Domain(transaction.domain).intern();
    return 0;
  };
  const Reply reply = call.submitQuietlyOn(number, {.procedure = copy}, -ENOTSOCK);
  error = reply.result;
  return error != 0 ? nullptr : Domain::named(reply.argument).find<Socket>(call.object());
}

void writeName(Blob name, sockaddr* address, socklen_t* size) {
  if (address == nullptr) return;
  copyOut(static_cast<void*>(address), name.bytes().substr(0, copyIn(size)));
  copyOut(size, static_cast<socklen_t>(name.size()));
}

void checkFlags(const char* call, int flags, int modelled) {
  if ((flags & ~(modelled | MSG_DONTWAIT | MSG_NOSIGNAL)) == 0 &&
      (flags & (MSG_PEEK | MSG_WAITALL)) != (MSG_PEEK | MSG_WAITALL)) {
    return;
  }
  refuse(
      fmt::format("{} with the flags {:#x} is not modelled: leave out all but MSG_DONTWAIT, MSG_NOSIGNAL, "
                  "and one of MSG_PEEK and MSG_WAITALL",
                  call, flags));
}

Reply receive(Call call, int number, std::span<const iovec> parts, int flags) {
  checkFlags("recv", flags, MSG_PEEK | MSG_WAITALL | MSG_TRUNC | MSG_CMSG_CLOEXEC);
  const Reply reply = readFrom(call, number, {.parts = parts, .isSocketCall = true, .flags = flags});
  if ((flags & MSG_TRUNC) != 0 && reply.result > 0 && (reply.argument & kIsDatagram) == 0) {
    refuse("recv with MSG_TRUNC on a stream is not modelled: read into a buffer");
  }
  return reply;
}

ssize_t transmit(Call call, int number, std::span<const iovec> parts, int flags, const sockaddr* address,
                 socklen_t size) {
  checkFlags("send", flags, MSG_EOR);
  const Blob name = address != nullptr && size != 0 ? reachedAs(readName(address, size, "send")) : Blob{};
  if (address != nullptr && size != 0 && name.empty()) return returning(-EINVAL);
  return returning<ssize_t>(
      writeTo(call, number, {.parts = parts, .isSocketCall = true, .flags = flags, .address = name}));
}

Result startListening(Transaction& transaction) {
  Socket* socket = transaction.object<Socket>();
  if (socket == nullptr) return -ENOTSOCK;
  if (socket->type() != SOCK_STREAM) return -EOPNOTSUPP;
  SocketState& own = socket->own;
  if ((own.phase != Socket::Phase::Fresh && own.phase != Socket::Phase::Listening) || own.isConnecting)
    return -EINVAL;
  if (!own.ownsName) return socket->isLocal() ? -EINVAL : -EDESTADDRREQ;
  own.phase = Socket::Phase::Listening;
  own.backlogLimit = static_cast<std::uint32_t>(transaction.request.size);
  return 0;
}

Result takeConnection(Transaction& transaction) {
  Socket* socket = transaction.object<Socket>();
  if (socket == nullptr) return -ENOTSOCK;
  if (socket->type() != SOCK_STREAM) return -EOPNOTSUPP;
  SocketState& own = socket->own;
  if (own.phase != Socket::Phase::Listening) return -EINVAL;
  if (own.backlog.empty())
    return own.receivesNoMore && socket->isLocal() && transaction.reply.mayWait ? -EINVAL : -EAGAIN;
  transaction.reply.argument = own.backlog.pop();
  if (!socket->isLocal()) transaction.reply.data = own.options.blob;
  return 0;
}

Result adoptConnection(Transaction& transaction) {
  Socket& socket = *transaction.object<Socket>();
  socket.description.statusFlags |= transaction.request.flags;
  socket.own.options.blob = transaction.request.data;
  socket.own.isUnaccepted = false;
  transaction.reply.address =
      socket.own.peerName.empty() ? unspecifiedName(socket.own.family) : socket.own.peerName;
  return 0;
}

}  // namespace

HEDDLE_HOOK(int, socket, (int family, int type, int protocol)) {
  if (goesToRealKernel("socket")) return heddle_real_socket(family, type, protocol);
  checkKind("a socket", family, type & ~kCreationFlags, protocol);
  const auto make = [](Transaction& transaction) -> Result {
    makeSocket(transaction, transaction.request.object);
    return 0;
  };
  return Call("socket").create({.procedure = make,
                                .size = static_cast<unsigned>(type & ~kCreationFlags),
                                .argument = static_cast<unsigned>(family)},
                               type & kCreationFlags);
}

HEDDLE_HOOK(int, socketpair, (int family, int type, int protocol, int* numbers)) {
  if (goesToRealKernel("socketpair")) return heddle_real_socketpair(family, type, protocol, numbers);
  checkKind("a pair of sockets", family, type & ~kCreationFlags, protocol);
  if (family != AF_UNIX) return returning(-EOPNOTSUPP);
  const auto make = [](Transaction& transaction) -> Result {
    for (const ObjectId id : {transaction.request.object, siblingOf(transaction.request.object)}) {
      SocketState& own = makeSocket(transaction, id).own;
      own.phase = Socket::Phase::Connected;
      own.peer = siblingOf(id);
    }
    return 0;
  };
  Call("socketpair")
      .createPair(
          {.procedure = make, .size = static_cast<unsigned>(type & ~kCreationFlags), .argument = AF_UNIX},
          type & kCreationFlags, numbers);
  return 0;
}

HEDDLE_HOOK(int, bind, (int number, const sockaddr* address, socklen_t size)) {
  if (usesRealKernel()) return heddle_real_bind(number, address, size);
  Call call("bind", {addressOf(address), size});
  Result error = 0;
  const Socket* socket = inspect(call, number, error);
  if (socket == nullptr) return returning(error);
  const Blob name = readName(address, size, "bind");
  if (name.empty()) return returning(-EINVAL);
  if (familyOf(name) != socket->own.family)
    return returning(socket->own.family == AF_INET ? -EAFNOSUPPORT : -EINVAL);
  if (!socket->isLocal() && !socket->own.name.empty()) return returning(-EINVAL);
  const Result result = bindSocket(socket->id(), socket->type(), name, call.name()).result;
  if (result == -EADDRINUSE && socket->sharesPort())
    refuse("two sockets on one port are not modelled: have the threads share one socket");
  return returning(result);
}

HEDDLE_HOOK(int, listen, (int number, int backlog)) {
  if (usesRealKernel()) return heddle_real_listen(number, backlog);
  const Request request{.procedure = startListening, .size = std::min<unsigned>(backlog, SOMAXCONN)};
  Call call("listen");
  Result result = call.submitOn(number, request, -ENOTSOCK).result;
  if (const Socket* unbound = result == -EDESTADDRREQ ? inspect(call, number, result) : nullptr) {
    bindSocket(unbound->id(), SOCK_STREAM, unspecifiedName(unbound->own.family), {});
    result = call.submitOn(number, request, -ENOTSOCK).result;
  }
  return returning(result);
}

HEDDLE_HOOK(int, connect, (int number, const sockaddr* address, socklen_t size)) {
  if (usesRealKernel()) return heddle_real_connect(number, address, size);
  Call call("connect", {addressOf(address), size});
  Result error = 0;
  const Socket* socket = inspect(call, number, error);
  if (socket == nullptr) return returning(error);
  const Blob name = reachedAs(readName(address, size, "connect"));
  if (name.empty()) return returning(-EINVAL);
  if (familyOf(name) != socket->own.family)
    return returning(socket->own.family == AF_INET ? -EAFNOSUPPORT : -EINVAL);
  const InterruptibleCall wait(Restart::IfAsked);
  return returning(
      (socket->type() == SOCK_STREAM ? connectStream : connectDatagram)(*socket, name, call.name()));
}

HEDDLE_HOOK(int, accept4, (int number, sockaddr* address, socklen_t* size, int flags)) {
  if (goesToRealKernel("accept")) return heddle_real_accept4(number, address, size, flags);
  if ((flags & ~kCreationFlags) != 0) return returning(-EINVAL);
  Call call("accept", {addressOf(address), static_cast<unsigned>(flags)});
  const Descriptor descriptor = call.lookUp(number);
  InterruptibleCall wait(Restart::IfAsked);
  const Request request{.procedure = takeConnection,
                        .timeout = descriptor.seemsNonBlocking ? kAsDescribed : wait.cutShort(kAsDescribed),
                        .awaited = POLLIN};
  const Reply taken = call.submitOn(number, descriptor, request, -ENOTSOCK);
  if (taken.result != 0) return returning(wait.finish(taken.result));
  const Reply adopted = submit({.procedure = adoptConnection,
                                .object = taken.argument,
                                .flags = static_cast<unsigned>(flags & SOCK_NONBLOCK),
                                .data = taken.data});
  writeName(adopted.address, address, size);
  return call.install(Descriptor::of(Descriptor::Kind::Object, taken.argument, flags));
}
HEDDLE_HOOK(int, accept, (int number, sockaddr* address, socklen_t* size)) {
  return heddle_hook_accept4(number, address, size, 0);
}

// A TCP socket that stops listening resets the connections that it has not accepted.
HEDDLE_HOOK(int, shutdown, (int number, int how)) {
  if (usesRealKernel()) return heddle_real_shutdown(number, how);
  const auto shutDown = [](Transaction& transaction) -> Result {
    Socket* socket = transaction.object<Socket>();
    if (socket == nullptr || transaction.request.flags > SHUT_RDWR)
      return socket == nullptr ? -ENOTSOCK : -EINVAL;
    const Result result = socket->shutDown(transaction.domain, static_cast<int>(transaction.request.flags));
    if (socket->own.phase != Socket::Phase::Listening)
      transaction.reply.data = std::exchange(socket->own.backlog, {}).blob;
    return result;
  };
  const Reply reply =
      Call("shutdown", {static_cast<unsigned>(how)})
          .submitOn(number, {.procedure = shutDown, .flags = static_cast<unsigned>(how)}, -ENOTSOCK);
  for (const ObjectId orphan : List<ObjectId>{reply.data}) dropReference(orphan);
  return returning(reply.result);
}

HEDDLE_HOOK(int, getsockname, (int number, sockaddr* address, socklen_t* size)) {
  if (usesRealKernel()) return heddle_real_getsockname(number, address, size);
  Call call("getsockname", {addressOf(address)});
  Result error = 0;
  if (const Socket* socket = inspect(call, number, error)) {
    writeName(socket->own.name.empty() ? unspecifiedName(socket->own.family) : socket->own.name, address,
              size);
  }
  return returning(error);
}

HEDDLE_HOOK(int, getpeername, (int number, sockaddr* address, socklen_t* size)) {
  if (usesRealKernel()) return heddle_real_getpeername(number, address, size);
  Call call("getpeername", {addressOf(address)});
  Result error = 0;
  const Socket* socket = inspect(call, number, error);
  if (socket == nullptr || socket->own.phase != Socket::Phase::Connected)
    return returning(error != 0 ? error : -ENOTCONN);
  writeName(socket->own.peerName.empty() ? unspecifiedName(socket->own.family) : socket->own.peerName,
            address, size);
  return 0;
}

HEDDLE_HOOK(ssize_t, recvfrom,
            (int number, void* buffer, std::size_t room, int flags, sockaddr* address, socklen_t* size)) {
  if (usesRealKernel()) return heddle_real_recvfrom(number, buffer, room, flags, address, size);
  const iovec part{buffer, room};
  const Reply reply = receive(Call("recv", {addressOf(buffer), room, static_cast<unsigned>(flags)}), number,
                              {&part, 1}, flags);
  if (reply.result >= 0) writeName(reply.address, address, size);
  return returning<ssize_t>(reply.result);
}
HEDDLE_HOOK(ssize_t, recv, (int number, void* buffer, std::size_t room, int flags)) {
  return heddle_hook_recvfrom(number, buffer, room, flags, nullptr, nullptr);
}
HEDDLE_HOOK(ssize_t, recvmsg, (int number, msghdr* message, int flags)) {
  if (usesRealKernel()) return heddle_real_recvmsg(number, message, flags);
  const auto parts = readParts(copyIn(&message->msg_iov), copyIn(&message->msg_iovlen));
  if (!parts) return returning(-EMSGSIZE);
  const Reply reply =
      receive(Call("recvmsg", {addressOf(message), static_cast<unsigned>(flags)}), number, *parts, flags);
  if (reply.result < 0) return returning(reply.result);
  writeName(reply.address, static_cast<sockaddr*>(copyIn(&message->msg_name)), &message->msg_namelen);
  copyOut(&message->msg_controllen, std::size_t{0});
  copyOut(&message->msg_flags, static_cast<int>(reply.argument));
  return reply.result;
}

HEDDLE_HOOK(ssize_t, sendto,
            (int number, const void* buffer, std::size_t count, int flags, const sockaddr* address,
             socklen_t size)) {
  if (usesRealKernel()) return heddle_real_sendto(number, buffer, count, flags, address, size);
  const iovec part{const_cast<void*>(buffer), count};
  return transmit(Call("send", {addressOf(buffer), count, static_cast<unsigned>(flags), addressOf(address)}),
                  number, {&part, 1}, flags, address, size);
}
HEDDLE_HOOK(ssize_t, send, (int number, const void* buffer, std::size_t count, int flags)) {
  return heddle_hook_sendto(number, buffer, count, flags, nullptr, 0);
}
HEDDLE_HOOK(ssize_t, sendmsg, (int number, const msghdr* message, int flags)) {
  if (usesRealKernel()) return heddle_real_sendmsg(number, message, flags);
  if (copyIn(&message->msg_controllen) != 0) {
    refuse("sendmsg with control data is not modelled: between threads, send a descriptor's number as data");
  }
  const auto parts = readParts(copyIn(&message->msg_iov), copyIn(&message->msg_iovlen));
  if (!parts) return returning(-EMSGSIZE);
  return transmit(Call("sendmsg", {addressOf(message), static_cast<unsigned>(flags)}), number, *parts, flags,
                  static_cast<const sockaddr*>(copyIn(&message->msg_name)), copyIn(&message->msg_namelen));
}

}  // namespace heddle::kernel
