// getaddrinfo, for the only host that there is.
#include <netdb.h>
#include <netinet/in.h>

#include <charconv>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/socket_names.hpp"
#include "runtime/memory/heap.hpp"

namespace heddle::kernel {
namespace {

struct Answer {
  addrinfo information;
  sockaddr_in6 address;
};

/// `AF_UNSPEC` if it has an address of each.
int familyOfHost(const char* host) {
  if (host == nullptr) return AF_UNSPEC;
  noteText(host, hookCaller());
  const std::string_view name = host;
  if (name == "127.0.0.1" || name == "0.0.0.0") return AF_INET;
  if (name == "::1" || name == "::") return AF_INET6;
  if (name != "localhost") refuse("looking up another host is not modelled: have the test use localhost");
  return AF_UNSPEC;
}

in_port_t portOfService(const char* service) {
  if (service == nullptr) return 0;
  noteText(service, hookCaller());
  const std::string_view text = service;
  in_port_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  if (!text.empty() && (error != std::errc{} || end != text.end())) {
    refuse("looking up a service is not modelled: give the number of its port");
  }
  return port;
}

}  // namespace

// A host with both kinds of address gives only its IPv4 one, unless the other is asked for.
HEDDLE_HOOK(int, getaddrinfo,
            (const char* host, const char* service, const addrinfo* hints, addrinfo** answers)) {
  if (goesToRealKernel("getaddrinfo")) return heddle_real_getaddrinfo(host, service, hints, answers);
  const addrinfo wanted = hints != nullptr ? copyIn(hints) : addrinfo{};
  const int own = familyOfHost(host);
  const int family = wanted.ai_family != AF_UNSPEC ? wanted.ai_family : own != AF_UNSPEC ? own : AF_INET;
  if (host == nullptr ? service == nullptr : own == AF_UNSPEC && (wanted.ai_flags & AI_NUMERICHOST) != 0)
    return EAI_NONAME;
  if (family != AF_INET && family != AF_INET6) return EAI_FAMILY;
  if (own != AF_UNSPEC && own != family) return EAI_ADDRFAMILY;
  const bool isWildcard = host == nullptr
                              ? (wanted.ai_flags & AI_PASSIVE) != 0
                              : std::string_view(host) == "0.0.0.0" || std::string_view(host) == "::";
  const Blob name = isWildcard ? unspecifiedName(family) : loopbackName(family);
  const int type = wanted.ai_socktype != 0 ? wanted.ai_socktype : SOCK_STREAM;
  Answer answer{{.ai_flags = wanted.ai_flags,
                 .ai_family = family,
                 .ai_socktype = type,
                 .ai_protocol = type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP,
                 .ai_addrlen = static_cast<socklen_t>(name.size())},
                name.as<sockaddr_in6>()};
  answer.address.sin6_port = htons(portOfService(service));
  auto* block = static_cast<Answer*>(allocate(sizeof(Answer)));
  answer.information.ai_addr = reinterpret_cast<sockaddr*>(&block->address);
  copyOut(block, answer);
  copyOut(answers, &block->information);
  return 0;
}

HEDDLE_HOOK(void, freeaddrinfo, (addrinfo * answers)) {
  if (answers != nullptr) usesRealKernel() ? heddle_real_freeaddrinfo(answers) : release(answers);
}

}  // namespace heddle::kernel
