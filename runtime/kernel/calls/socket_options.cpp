// getsockopt and setsockopt.
#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/time.h>

#include <algorithm>
#include <array>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/objects/socket.hpp"

namespace heddle::kernel {
namespace {

enum class OptionForm : std::uint8_t { Switch, Number, BufferSize, Linger, Time, ReadOnly };

struct OptionRow {
  int level;
  int name;
  OptionForm form;
};

// Switches and numbers change nothing on a loopback that loses nothing and has no TIME_WAIT.
constexpr std::array<OptionRow, 19> kOptions = {{
    {SOL_SOCKET, SO_ERROR, OptionForm::ReadOnly},     {SOL_SOCKET, SO_TYPE, OptionForm::ReadOnly},
    {SOL_SOCKET, SO_DOMAIN, OptionForm::ReadOnly},    {SOL_SOCKET, SO_ACCEPTCONN, OptionForm::ReadOnly},
    {SOL_SOCKET, SO_SNDBUF, OptionForm::BufferSize},  {SOL_SOCKET, SO_RCVBUF, OptionForm::BufferSize},
    {SOL_SOCKET, SO_SNDTIMEO, OptionForm::Time},      {SOL_SOCKET, SO_RCVTIMEO, OptionForm::Time},
    {SOL_SOCKET, SO_LINGER, OptionForm::Linger},      {SOL_SOCKET, SO_REUSEADDR, OptionForm::Switch},
    {SOL_SOCKET, SO_REUSEPORT, OptionForm::Switch},   {SOL_SOCKET, SO_KEEPALIVE, OptionForm::Switch},
    {SOL_SOCKET, SO_BROADCAST, OptionForm::Switch},   {IPPROTO_TCP, TCP_NODELAY, OptionForm::Switch},
    {IPPROTO_TCP, TCP_QUICKACK, OptionForm::Switch},  {IPPROTO_TCP, TCP_KEEPIDLE, OptionForm::Number},
    {IPPROTO_TCP, TCP_KEEPINTVL, OptionForm::Number}, {IPPROTO_TCP, TCP_KEEPCNT, OptionForm::Number},
    {IPPROTO_IPV6, IPV6_V6ONLY, OptionForm::Switch},
}};

OptionForm formOf(int level, int name) {
  for (const OptionRow& row : kOptions) {
    if (row.level == level && row.name == name) return row.form;
  }
  refuse(fmt::format("socket option {} of level {} is not modelled: leave it out of the test", name, level));
}

std::size_t sizeOfForm(OptionForm form) {
  return form == OptionForm::Time     ? sizeof(timeval)
         : form == OptionForm::Linger ? sizeof(linger)
                                      : sizeof(int);
}

/// The socket, if it has options of the level in `argument`.
Socket* socketWithLevel(Transaction& transaction, Result& error) {
  Socket* socket = transaction.object<Socket>();
  const std::uint64_t level = transaction.request.argument;
  if (socket == nullptr) {
    error = -ENOTSOCK;
  } else if (level != SOL_SOCKET && socket->isLocal()) {
    error = -EOPNOTSUPP;
  } else if ((level == IPPROTO_TCP && socket->type() != SOCK_STREAM) ||
             (level == IPPROTO_IPV6 && socket->own.family != AF_INET6)) {
    error = -ENOPROTOOPT;
  }
  return error == 0 ? socket : nullptr;
}

Result setOption(Transaction& transaction) {
  Result error = 0;
  Socket* socket = socketWithLevel(transaction, error);
  if (socket == nullptr) return error;
  const Request& request = transaction.request;
  const SocketOption set{static_cast<int>(request.argument), static_cast<int>(request.flags), request.data};
  socket->own.options.edit([&](std::vector<SocketOption>& options) {
    std::erase_if(options,
                  [&](const SocketOption& old) { return old.level == set.level && old.name == set.name; });
    options.push_back(set);
  });
  return 0;
}

Result getOption(Transaction& transaction) {
  Result error = 0;
  Socket* socket = socketWithLevel(transaction, error);
  if (socket == nullptr) return error;
  const auto level = static_cast<int>(transaction.request.argument);
  const auto name = static_cast<int>(transaction.request.flags);
  Blob& value = transaction.reply.data;
  switch (level == SOL_SOCKET ? name : 0) {
    case SO_ERROR: value = blobOf(std::exchange(socket->own.error, 0)); break;
    case SO_TYPE: value = blobOf(socket->type()); break;
    case SO_DOMAIN: value = blobOf<int>(socket->own.family); break;
    case SO_ACCEPTCONN: value = blobOf<int>(socket->own.phase == Socket::Phase::Listening); break;
    case SO_SNDBUF:
    case SO_RCVBUF: value = blobOf(static_cast<int>(socket->bufferSize(name))); break;
    default: value = socket->option(level, name);
  }
  return 0;
}

}  // namespace

HEDDLE_HOOK(int, setsockopt, (int number, int level, int name, const void* given, socklen_t size)) {
  if (usesRealKernel()) return heddle_real_setsockopt(number, level, name, given, size);
  const OptionForm form = formOf(level, name);
  if (form == OptionForm::ReadOnly) return returning(-ENOPROTOOPT);
  if (size < sizeOfForm(form)) return returning(-EINVAL);
  Blob value = copyIn(given, sizeOfForm(form));
  if (form == OptionForm::Switch) value = blobOf<int>(value.as<int>() != 0);
  // Linux doubles it, within these limits.
  if (form == OptionForm::BufferSize) {
    value = blobOf(2 * std::clamp(value.as<unsigned>(), name == SO_SNDBUF ? 2304U : 1152U, 212'992U));
  }
  if (form == OptionForm::Time && static_cast<unsigned long>(value.as<timeval>().tv_usec) >= 1'000'000) {
    return returning(-EDOM);
  }
  const Request request{.procedure = setOption,
                        .flags = static_cast<unsigned>(name),
                        .argument = static_cast<unsigned>(level),
                        .data = value};
  return returning(
      Call("setsockopt", {request.flags, value.name}).submitQuietlyOn(number, request, -ENOTSOCK).result);
}

HEDDLE_HOOK(int, getsockopt, (int number, int level, int name, void* value, socklen_t* size)) {
  if (usesRealKernel()) return heddle_real_getsockopt(number, level, name, value, size);
  const std::size_t count = std::min<std::size_t>(sizeOfForm(formOf(level, name)), copyIn(size));
  const Request request{
      .procedure = getOption, .flags = static_cast<unsigned>(name), .argument = static_cast<unsigned>(level)};
  const Reply reply =
      Call("getsockopt", {request.flags, addressOf(value)}).submitQuietlyOn(number, request, -ENOTSOCK);
  if (reply.result != 0) return returning(reply.result);
  copyOut(value, bytesOf(reply.data.as<timeval>()).substr(0, count));
  copyOut(size, static_cast<socklen_t>(count));
  return 0;
}

}  // namespace heddle::kernel
