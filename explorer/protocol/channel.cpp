// Each message is its length in four bytes, then that many bytes of CBOR.
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "explorer/protocol/protocol.hpp"

namespace heddle {
namespace {

using Length = std::uint32_t;
constexpr Length kMaxLength = Length{1} << 30;

/// Repeats `transfer(offset)` until `size` bytes have passed.
template <typename Transfer>
bool transferAll(std::size_t size, Transfer transfer) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = transfer(done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += static_cast<std::size_t>(count);
  }
  return true;
}

bool sendFramed(int socket, Bytes bytes) {
  if (bytes.size() > kMaxLength) return false;
  const auto length = static_cast<Length>(bytes.size());
  bytes.insert(bytes.begin(), sizeof length, 0);
  std::memcpy(bytes.data(), &length, sizeof length);
  return transferAll(bytes.size(), [&](std::size_t done) {
    return sendto(socket, &bytes[done], bytes.size() - done, MSG_NOSIGNAL, nullptr, 0);
  });
}

bool readAll(int socket, void* buffer, std::size_t size) {
  return transferAll(
      size, [&](std::size_t done) { return read(socket, static_cast<char*>(buffer) + done, size - done); });
}

std::optional<Bytes> receiveFramed(int socket) {
  Length length = 0;
  if (!readAll(socket, &length, sizeof length) || length > kMaxLength) return std::nullopt;
  Bytes bytes(length);
  if (!readAll(socket, bytes.data(), length)) return std::nullopt;
  return bytes;
}

}  // namespace

bool Channel::send(const Request& request) const { return sendFramed(socket_, encode(request)); }
bool Channel::send(const Reply& reply) const { return sendFramed(socket_, encode(reply)); }

std::optional<Request> Channel::receiveRequest() const {
  const std::optional<Bytes> bytes = receiveFramed(socket_);
  return bytes ? decodeRequest(*bytes) : std::nullopt;
}

std::optional<Reply> Channel::receiveReply() const {
  const std::optional<Bytes> bytes = receiveFramed(socket_);
  return bytes ? decodeReply(*bytes) : std::nullopt;
}

}  // namespace heddle
