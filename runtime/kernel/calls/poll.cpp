// poll and select. The objects that one of them waits for are brought into one domain.
#include <sys/select.h>

#include <algorithm>
#include <array>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/real_files.hpp"
#include "runtime/kernel/signals/signals.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle::kernel {
namespace {

// Closing a descriptor wakes nobody who polls it, but one who wakes finds it gone.
Result pollObjects(Transaction& transaction) {
  List<Watch> watches = transaction.request.watches;
  Result ready = 0;
  watches.edit([&](std::vector<Watch>& all) {
    for (Watch& watch : all) {
      const KernelObject* object = transaction.domain.find(watch.object);
      if (watch.object != 0)
        watch.found = object == nullptr ? POLLNVAL : object->readiness(transaction.domain) & watch.events;
      if (object != nullptr && !object->isOpen()) {
        const bool isAwake = watch.found != 0 || (object->description.readyAtClose & watch.events) != 0;
        watch.found = isAwake || !transaction.reply.mayWait ? POLLNVAL : 0;
      }
      ready += watch.found != 0 ? 1 : 0;
    }
  });
  transaction.reply.data = watches.blob;
  return ready != 0 ? ready : -EAGAIN;
}

class Poll {
 public:
  Poll(const char* name, std::initializer_list<std::uint64_t> arguments) : call_(name, arguments) {}

  /// False if the descriptor is closed.
  bool add(int number, Events events) {
    const Descriptor descriptor = call_.lookUp(number);
    if (descriptor.kind == Descriptor::Kind::Foreign) checkForeign(number, call_.name());
    if (descriptor.kind != Descriptor::Kind::Object) {
      const Events absent = number < 0 ? 0 : POLLNVAL;
      watches_.push({0, events, descriptor.isReal() ? events & (kReadable | kWritable) : absent});
      return descriptor.isReal();
    }
    watches_.push({descriptor.object, events});
    if (first_ == 0) first_ = descriptor.object;
    unite(first_, descriptor.object);
    return true;
  }

  /// Takes the time that has passed from `timeout`.
  Result wait(Nanoseconds& timeout, const sigset_t* mask) {
    call_.begin();
    InterruptibleCall wait(Restart::Never, mask);
    const Request request{.procedure = pollObjects,
                          .call = call_.name(),
                          .object = first_ != 0 ? first_ : kPendingSignals,
                          .watches = watches_,
                          .timeout = wait.cutShort(timeout),
                          .awaited = POLLIN,
                          .needsObject = false};
    const Reply reply = submit(request);
    if (reply.result > 1 && liveThreads() > 1) {
      noteCaveat(
          "the call at {line} saw all its descriptors at one moment. Linux looks at them in turn, and may "
          "report a later one without an earlier one that became ready meanwhile");
    }
    if (!reply.data.empty()) watches_.blob = reply.data;
    if (timeout > 0) timeout = std::max<Nanoseconds>(timeout - reply.elapsed, 0);
    const Result result = wait.finish(reply.result);
    return result == -EAGAIN ? 0 : result;
  }

  [[nodiscard]] Events found(std::size_t index) const { return watches_.items()[index].found; }

 private:
  Call call_;
  ObjectId first_ = 0;
  List<Watch> watches_;
};

int pollFor(pollfd* entries, nfds_t count, Nanoseconds timeout, const sigset_t* mask) {
  Poll poll("poll", {addressOf(entries), count, static_cast<Value>(timeout), addressOf(mask)});
  for (const pollfd& entry : std::span(entries, count)) {
    poll.add(copyIn(&entry.fd), static_cast<std::uint16_t>(copyIn(&entry.events)) | kAlwaysReported);
  }
  const Result result = poll.wait(timeout, mask);
  for (nfds_t index = 0; index < count; ++index)
    copyOut(&entries[index].revents, static_cast<short>(poll.found(index)));
  return returning(result);
}

int selectFor(int limit, std::array<fd_set*, 3> sets, Nanoseconds& timeout, const sigset_t* mask) {
  constexpr std::array<Events, 3> kEvents = {kReadable | kAlwaysReported, kWritable | POLLERR, POLLPRI};
  if (limit < 0) return returning(-EINVAL);
  limit = std::min(limit, FD_SETSIZE);
  const std::size_t bytes = alignUp(limit, NFDBITS) / 8;
  std::array<fd_set, 3> asked{};
  Value digest = 0;
  for (std::size_t kind = 0; kind < sets.size(); ++kind) {
    const Blob set = sets[kind] != nullptr ? copyIn(sets[kind], bytes) : Blob{};
    asked[kind] = set.as<fd_set>();
    digest = mix(digest, set.name);
  }
  Poll poll("select", {static_cast<unsigned>(limit), digest, static_cast<Value>(timeout), addressOf(mask)});
  const auto eventsOf = [&](int number) {
    Events events = 0;
    for (std::size_t kind = 0; kind < sets.size(); ++kind)
      events |= FD_ISSET(number, &asked[kind]) ? kEvents[kind] : 0;
    return events;
  };
  for (int number = 0; number < limit; ++number) {
    if (eventsOf(number) != 0 && !poll.add(number, eventsOf(number))) return returning(-EBADF);
  }
  if (const Result result = poll.wait(timeout, mask); result < 0) return returning(result);
  int ready = 0;
  for (int number = 0, index = 0; number < limit; ++number) {
    const Events found = eventsOf(number) != 0 ? poll.found(index++) : 0;
    for (std::size_t kind = 0; kind < sets.size(); ++kind) {
      if ((found & (kEvents[kind] | POLLNVAL)) == 0) FD_CLR(number, &asked[kind]);
      ready += FD_ISSET(number, &asked[kind]) ? 1 : 0;
    }
  }
  for (std::size_t kind = 0; kind < sets.size(); ++kind) {
    if (sets[kind] != nullptr) copyOut(static_cast<void*>(sets[kind]), bytesOf(asked[kind]).substr(0, bytes));
  }
  return ready;
}

}  // namespace

HEDDLE_HOOK(int, poll, (pollfd * entries, nfds_t count, int timeout)) {
  if (goesToRealKernel("poll")) return heddle_real_poll(entries, count, timeout);
  return pollFor(entries, count, timeout < 0 ? kForever : timeout * Nanoseconds{1'000'000}, nullptr);
}

HEDDLE_HOOK(int, ppoll, (pollfd * entries, nfds_t count, const timespec* limit, const sigset_t* mask)) {
  if (goesToRealKernel("ppoll")) return heddle_real_ppoll(entries, count, limit, mask);
  const auto timeout = limit == nullptr ? kForever : durationOf(copyIn(limit));
  return timeout ? pollFor(entries, count, *timeout, mask) : returning(-EINVAL);
}

HEDDLE_HOOK(int, select, (int count, fd_set* reading, fd_set* writing, fd_set* urgent, timeval* limit)) {
  if (goesToRealKernel("select")) return heddle_real_select(count, reading, writing, urgent, limit);
  const timeval given = limit == nullptr ? timeval{} : copyIn(limit);
  auto timeout =
      limit == nullptr
          ? kForever
          : durationOf({given.tv_sec + given.tv_usec / 1'000'000, given.tv_usec % 1'000'000 * 1000});
  if (!timeout) return returning(-EINVAL);
  const int result = selectFor(count, {reading, writing, urgent}, *timeout, nullptr);
  if (limit != nullptr) copyOut(limit, {timespecOf(*timeout).tv_sec, timespecOf(*timeout).tv_nsec / 1000});
  return result;
}

HEDDLE_HOOK(int, pselect,
            (int count, fd_set* reading, fd_set* writing, fd_set* urgent, const timespec* limit,
             const sigset_t* mask)) {
  if (goesToRealKernel("pselect")) return heddle_real_pselect(count, reading, writing, urgent, limit, mask);
  auto timeout = limit == nullptr ? kForever : durationOf(copyIn(limit));
  return timeout ? selectFor(count, {reading, writing, urgent}, *timeout, mask) : returning(-EINVAL);
}

}  // namespace heddle::kernel
