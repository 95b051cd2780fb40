#include "runtime/kernel/socket_names.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/un.h>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/objects/socket.hpp"
#include "runtime/kernel/words.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle::kernel {
namespace {

/// The socket has been closed, but its file is still there.
constexpr Value kStalePath = 1;
constexpr std::size_t kPortOffset = offsetof(sockaddr_in, sin_port);
static_assert(kPortOffset == offsetof(sockaddr_in6, sin6_port));

std::uintptr_t wordNamed(Blob key) { return wordIn(Table::Names, key.name >> 2); }

bool isPath(Blob name) { return familyOf(name) == AF_UNIX && name.as<sockaddr_un>().sun_path[0] != '\0'; }

Blob localName(std::string_view path) {
  std::string name(bytesOf(sa_family_t{AF_UNIX}));
  if (path.front() == '\0') return Blob::of(name.append(path));
  return Blob::of(name.append(path.substr(0, path.find('\0'))).append(1, '\0'));
}

in_port_t portOf(Blob name) { return name.as<sockaddr_in>().sin_port; }

Blob withPort(Blob name, in_port_t port) {
  return Blob::of(std::string(name.bytes()).replace(kPortOffset, sizeof(port), bytesOf(port)));
}

// Linux's default range.
Blob withEphemeralPort(Blob name, std::uint64_t seed) {
  return withPort(name, htons(static_cast<in_port_t>(32768 + mix(seed, 0) % 28232)));
}

[[noreturn]] void refuseAddress(const char* call, int family, const void* address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(family, address, text.data(), text.size());
  refuse(
      fmt::format("{} with the address {} is not modelled: have the test use 127.0.0.1, ::1 or a local name, "
                  "and run the other end in one of its threads",
                  call, text.data()));
}

}  // namespace

Blob readName(const sockaddr* address, socklen_t size, const char* call) {
  if (size < sizeof(sa_family_t) || size > sizeof(sockaddr_storage)) return {};
  const Blob given = copyIn(address, size);
  if (familyOf(given) == AF_INET) {
    const auto name = given.as<sockaddr_in>();
    if (size < sizeof(name)) return {};
    const in_addr_t host = ntohl(name.sin_addr.s_addr);
    if (host != INADDR_LOOPBACK && host != INADDR_ANY) refuseAddress(call, AF_INET, &name.sin_addr);
    return blobOf(sockaddr_in{AF_INET, name.sin_port, name.sin_addr});
  }
  if (familyOf(given) == AF_INET6) {
    const auto name = given.as<sockaddr_in6>();
    if (size < offsetof(sockaddr_in6, sin6_scope_id)) return {};
    if (!IN6_IS_ADDR_LOOPBACK(&name.sin6_addr) && !IN6_IS_ADDR_UNSPECIFIED(&name.sin6_addr)) {
      refuseAddress(call, AF_INET6, &name.sin6_addr);
    }
    return blobOf(sockaddr_in6{AF_INET6, name.sin6_port, 0, name.sin6_addr});
  }
  if (familyOf(given) != AF_UNIX || size == sizeof(sa_family_t)) {
    refuse(
        fmt::format("{} with an empty address, or one of family {}, is not modelled: have the test use "
                    "127.0.0.1, ::1 or a local name",
                    call, familyOf(given)));
  }
  return size > sizeof(sockaddr_un) ? Blob{} : localName(given.bytes().substr(sizeof(sa_family_t)));
}

Blob loopbackName(int family) {
  if (family == AF_INET) return blobOf(sockaddr_in{AF_INET, 0, {htonl(INADDR_LOOPBACK)}});
  return blobOf(sockaddr_in6{AF_INET6, 0, 0, in6addr_loopback});
}

Blob unspecifiedName(int family) {
  if (family == AF_UNIX) return blobOf(sa_family_t{AF_UNIX});
  return family == AF_INET ? blobOf(sockaddr_in{AF_INET}) : blobOf(sockaddr_in6{AF_INET6});
}

Blob ephemeralName(int family, std::uint64_t seed) { return withEphemeralPort(loopbackName(family), seed); }

Blob reachedAs(Blob name) {
  const int family = familyOf(name);
  return family == AF_INET || family == AF_INET6 ? withPort(loopbackName(family), portOf(name)) : name;
}

Blob nameKey(Blob name, int type) {
  return isPath(name) ? name : Blob::of(std::string(reachedAs(name).bytes()).append(bytesOf(type)));
}

Result socketNamed(Blob name, int type) {
  const Value socket = loadWord(wordNamed(nameKey(name, type)));
  if (socket > kStalePath) return static_cast<Result>(socket);
  if (familyOf(name) == AF_INET &&
      loadWord(wordNamed(nameKey(withPort(loopbackName(AF_INET6), portOf(name)), type))) != 0) {
    refuse("IPv4 to the port of an IPv6 socket is not modelled: use one family at both ends");
  }
  noteCaveat("the address at {line} had no socket: only the test's own sockets exist");
  return socket == 0 && isPath(name) ? -ENOENT : -ECONNREFUSED;
}

Reply bindSocket(ObjectId socket, int type, Blob name, Blob call) {
  const bool picksPort = familyOf(name) != AF_UNIX && portOf(name) == 0;
  for (std::uint64_t seed = mix(socket, 1);; ++seed) {
    if (picksPort) name = withEphemeralPort(name, seed);
    if (perform(replacing(wordNamed(nameKey(name, type)), 0, socket)).wrote()) break;
    if (!picksPort) return {.result = -EADDRINUSE};
  }
  const auto bind = [](Transaction& transaction) -> Result {
    SocketState& own = transaction.object<Socket>()->own;
    const bool isBound = !own.name.empty();
    if (!isBound) own.name = transaction.request.address, own.ownsName = true;
    transaction.reply.address = own.name;
    return isBound ? -EINVAL : 0;
  };
  Reply reply = submit({.procedure = bind, .call = call, .object = socket, .address = name});
  if (reply.status == Reply::Status::Closed) reply.result = -EBADF;
  if (reply.result != 0) perform(replacing(wordNamed(nameKey(name, type)), socket, 0));
  return reply;
}

void releaseName(Blob key, ObjectId socket) {
  perform(replacing(wordNamed(key), socket, isPath(key) ? kStalePath : 0));
}

bool unlinkName(const char* path) {
  const auto transition = [](const Operation&, Value read, std::uint32_t) {
    return read == 0 ? Outcome{} : turnsTo(0);
  };
  return *path != '\0' && perform(updating(wordNamed(localName(path)), transition)).wrote();
}

}  // namespace heddle::kernel
