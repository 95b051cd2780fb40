// What a descriptor refers to: one end of a pipe, an eventfd, a socket.
#pragma once

#include <poll.h>
#include <sys/stat.h>

#include <cerrno>
#include <memory>
#include <optional>

#include "runtime/kernel/blob.hpp"
#include "runtime/objects/clock.hpp"

namespace heddle::kernel {

/// Depends only on which thread made the object, and on how many it had made. Objects that are made together
/// have one home, and differ in the lowest bit.
using ObjectId = std::uint64_t;
constexpr std::uint64_t homeOf(ObjectId id) { return id >> 1; }
constexpr ObjectId siblingOf(ObjectId id) { return id ^ 1; }

/// A count, or a negated `errno`. `-EAGAIN` from a call that may wait makes it wait.
using Result = std::int64_t;

/// `poll`'s bits, which `epoll` shares.
using Events = std::uint32_t;
inline constexpr Events kReadable = POLLIN | POLLRDNORM;
inline constexpr Events kWritable = POLLOUT | POLLWRNORM;
inline constexpr Events kAlwaysReported = POLLERR | POLLHUP;
inline constexpr Events kAnyEvent = ~Events{0};

class Domain;
struct Transaction;

/// POSIX's open file description.
struct Description {
  ObjectId id = 0;
  std::uint32_t references = 1;
  std::uint32_t statusFlags = 0;  ///< As `F_GETFL` gives them.
  /// A closed object stays, since a thread that waited on it goes on waiting. These tell whether one can
  /// have.
  std::uint64_t readyAtClose = 0;
};

/// Its methods are pure: they change nothing but the transaction's domain and reply.
class KernelObject {
 public:
  virtual ~KernelObject() = default;

  [[nodiscard]] virtual std::unique_ptr<KernelObject> clone() const = 0;
  /// Names all of its state but the description.
  [[nodiscard]] virtual Blob state() const = 0;
  /// For a story, such as "eventfd".
  [[nodiscard]] virtual const char* noun() const = 0;
  /// As `fstat` gives it.
  [[nodiscard]] virtual mode_t fileType() const { return 0; }
  /// Why it is not ready, such as "is empty".
  [[nodiscard]] virtual const char* obstacle(Events awaited) const {
    return (awaited & POLLIN) != 0 ? "is empty" : "is full";
  }

  [[nodiscard]] virtual Events readiness(const Domain& domain) const = 0;
  /// Puts at most `request.size` bytes in `reply.data`.
  virtual Result read(Transaction& /*transaction*/) { return -EINVAL; }
  /// Takes some of `request.data`.
  virtual Result write(Transaction& /*transaction*/) { return -EINVAL; }
  /// What `FIONREAD` gives.
  [[nodiscard]] virtual Result unreadBytes(const Domain& /*domain*/) const { return -ENOTTY; }
  /// What `F_SETPIPE_SZ` does, or with no size `F_GETPIPE_SZ`.
  virtual Result resize(Domain& /*domain*/, std::optional<std::uint32_t> /*bytes*/) { return -EBADF; }
  /// Its last descriptor has gone. The domain may no longer hold it afterwards.
  virtual void close(Transaction& /*transaction*/) {}
  /// How long a blocking call waits for these events; 0 for ever.
  [[nodiscard]] virtual Nanoseconds timeLimit(Events /*awaited*/) const { return 0; }

  /// Whether its wake-ups for these events are known to be those of Linux.
  [[nodiscard]] virtual bool hasExactEdges(Events /*events*/) const { return true; }
  /// Another object of the domain has woken its waiters, with these events. None means that it was closed.
  virtual void notice(Domain& /*domain*/, ObjectId /*other*/, Events /*events*/) {}
  /// The objects whose events it reports, if it does, and which events.
  [[nodiscard]] virtual std::vector<std::pair<ObjectId, Events>> watched() const { return {}; }

  /// Objects take in the time in this order.
  [[nodiscard]] virtual Nanoseconds firstExpiry() const { return 0; }
  /// Takes in the time up to `transaction.time`, and tells when it would next change by itself.
  virtual std::optional<Nanoseconds> elapse(Transaction& /*transaction*/) { return std::nullopt; }

  [[nodiscard]] ObjectId id() const { return description.id; }
  [[nodiscard]] bool isOpen() const { return description.references != 0; }

  Description description;
};

/// For a kind of object whose state is one struct.
template <typename Self, typename State>
class ObjectWith : public KernelObject {
 public:
  [[nodiscard]] std::unique_ptr<KernelObject> clone() const override {
    return std::make_unique<Self>(static_cast<const Self&>(*this));
  }
  [[nodiscard]] Blob state() const override { return blobOf(own); }

  State own{};
};

}  // namespace heddle::kernel
