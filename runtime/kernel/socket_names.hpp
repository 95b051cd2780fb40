// The addresses of sockets. They are the test's own: no port or file of the real system is touched.
//
// A name is the bytes of a `sockaddr`, as `getsockname` gives them.
#pragma once

#include <sys/socket.h>

#include "runtime/kernel/transaction.hpp"

namespace heddle::kernel {

inline int familyOf(Blob name) { return name.as<sa_family_t>(); }

/// Empty if the address is too short. It refuses any but loopback, the wildcard and a local name.
Blob readName(const sockaddr* address, socklen_t size, const char* call);
/// With port 0.
Blob loopbackName(int family);
/// What `getsockname` gives for a socket with no name.
Blob unspecifiedName(int family);
/// On loopback, with a port that depends only on `seed`.
Blob ephemeralName(int family, std::uint64_t seed);

/// Loopback is the only interface, so a socket that is bound to all of them is reached there.
Blob reachedAs(Blob name);
/// TCP's ports are not UDP's.
Blob nameKey(Blob name, int type);
/// The socket's id, or the error of a connection to nobody.
Result socketNamed(Blob name, int type);
/// Picks a port if the name has none. The reply has the name.
Reply bindSocket(ObjectId socket, int type, Blob name, Blob call);
void releaseName(Blob key, ObjectId socket);
/// False if no socket was ever bound to the path.
bool unlinkName(const char* path);

}  // namespace heddle::kernel
