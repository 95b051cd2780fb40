// eventfd: a counter, or with EFD_SEMAPHORE a semaphore.
#include <fcntl.h>
#include <sys/eventfd.h>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/transfers.hpp"

namespace heddle::kernel {
namespace {

struct Counter {
  std::uint64_t count;
  std::uint64_t isSemaphore;
};

class EventCounter final : public ObjectWith<EventCounter, Counter> {
 public:
  [[nodiscard]] const char* noun() const override { return "eventfd"; }

  [[nodiscard]] Events readiness(const Domain& /*domain*/) const override {
    return (own.count > 0 ? POLLIN : 0) | (own.count < UINT64_MAX - 1 ? POLLOUT : 0);
  }

  Result read(Transaction& transaction) override {
    if (transaction.request.size < sizeof(own.count)) return -EINVAL;
    if (own.count == 0) return -EAGAIN;
    const std::uint64_t taken = own.isSemaphore != 0 ? 1 : own.count;
    own.count -= taken;
    transaction.domain.wake(id(), POLLOUT);
    transaction.reply.data = blobOf(taken);
    return sizeof(taken);
  }

  Result write(Transaction& transaction) override {
    const auto added = transaction.request.data.as<std::uint64_t>();
    if (transaction.request.data.size() != sizeof(added) || added == UINT64_MAX) return -EINVAL;
    if (added >= UINT64_MAX - own.count) return -EAGAIN;
    own.count += added;
    transaction.domain.wake(id(), POLLIN);
    return sizeof(added);
  }
};

}  // namespace

HEDDLE_HOOK(int, eventfd, (unsigned count, int flags)) {
  if (goesToRealKernel("eventfd")) return heddle_real_eventfd(count, flags);
  if ((flags & ~(EFD_NONBLOCK | EFD_CLOEXEC | EFD_SEMAPHORE)) != 0) return returning(-EINVAL);
  const auto make = [](Transaction& transaction) -> Result {
    const Request& request = transaction.request;
    transaction.domain.make<EventCounter>(request.object, request.flags | O_RDWR).own =
        request.data.as<Counter>();
    return 0;
  };
  const Counter counter{count, (flags & EFD_SEMAPHORE) != 0};
  return Call("eventfd").create({.procedure = make, .data = blobOf(counter)}, flags);
}

HEDDLE_HOOK(int, eventfd_read, (int number, eventfd_t* count)) {
  return heddle_hook_read(number, count, sizeof(*count)) == sizeof(*count) ? 0 : -1;
}

HEDDLE_HOOK(int, eventfd_write, (int number, eventfd_t count)) {
  Call call("write", {count});
  const iovec part{&count, sizeof(count)};
  return returning(writeTo(call, number, {.parts = {&part, 1}, .isOwn = true})) == sizeof(count) ? 0 : -1;
}

}  // namespace heddle::kernel
