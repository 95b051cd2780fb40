// epoll. As in Linux, a wake-up puts an item on the ready list, and a wait polls the items on that list
// again.
#include <fcntl.h>
#include <sys/epoll.h>

#include <algorithm>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/imports.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle::kernel {
namespace {

constexpr Events kTriggerModes = EPOLLET | EPOLLONESHOT | EPOLLEXCLUSIVE | EPOLLWAKEUP;

struct ItemKey {
  ObjectId object;
  std::int64_t number;

  auto operator<=>(const ItemKey&) const = default;
};

struct Item {
  ItemKey key;
  std::uint64_t events;
  std::uint64_t data;
};

struct Interests {
  List<Item> items;  ///< By key.
  List<ItemKey> ready;
};

class Epoll final : public ObjectWith<Epoll, Interests> {
 public:
  [[nodiscard]] const char* noun() const override { return "epoll instance"; }
  [[nodiscard]] const char* obstacle(Events /*awaited*/) const override { return "has no event"; }
  [[nodiscard]] bool hasExactEdges(Events /*events*/) const override { return false; }

  [[nodiscard]] Events readiness(const Domain& domain) const override {
    const auto reports = [&](const ItemKey& key) { return eventsOf(*find(key), domain) != 0; };
    return std::ranges::any_of(own.ready, reports) ? kReadable : 0;
  }

  void notice(Domain& domain, ObjectId other, Events events) override {
    for (const Item& item : own.items.items()) {
      if (item.key.object != other) continue;
      if (events == 0) {
        remove(item.key);
      } else if ((item.events & events & ~kTriggerModes) != 0) {
        makeReady(item.key, domain);
      }
    }
  }

  [[nodiscard]] std::vector<std::pair<ObjectId, Events>> watched() const override {
    std::vector<std::pair<ObjectId, Events>> objects;
    for (const Item& item : own.items) objects.emplace_back(item.key.object, item.events & ~kTriggerModes);
    return objects;
  }

  Result control(Domain& domain, int operation, Item item) {
    const Item* known = find(item.key);
    if (operation == EPOLL_CTL_ADD && reaches(domain, item.key.object)) return -ELOOP;
    if (operation < EPOLL_CTL_ADD || operation > EPOLL_CTL_MOD) return -EINVAL;
    if ((known != nullptr) == (operation == EPOLL_CTL_ADD)) return known != nullptr ? -EEXIST : -ENOENT;
    if (operation == EPOLL_CTL_DEL) return remove(item.key), 0;
    if (const KernelObject& target = *domain.find(item.key.object);
        (item.events & EPOLLET) != 0 && !target.hasExactEdges(item.events))
      noteCaveat(std::string("the edges that EPOLLET reports on the ") + target.noun() +
                 " are modelled only roughly");
    item.events |= kAlwaysReported;
    put(item);
    if (eventsOf(item, domain) != 0) makeReady(item.key, domain);
    return 0;
  }

  /// A level-triggered item that is reported goes to the end of the list.
  Result collect(Transaction& transaction) {
    std::string found;
    std::vector<ItemKey> again;
    while (!own.ready.empty() && found.size() / sizeof(epoll_event) < transaction.request.size) {
      Item item = *find(own.ready.pop());
      const Events events = eventsOf(item, transaction.domain);
      if (events == 0) continue;
      found += bytesOf(epoll_event{events, {.u64 = item.data}});
      if ((item.events & EPOLLONESHOT) != 0) {
        item.events &= kTriggerModes;
        put(item);
      } else if ((item.events & EPOLLET) == 0) {
        again.push_back(item.key);
      }
    }
    for (const ItemKey& key : again) own.ready.push(key);
    transaction.reply.data = Blob::of(found);
    return found.empty() ? -EAGAIN : static_cast<Result>(found.size() / sizeof(epoll_event));
  }

 private:
  static Events eventsOf(const Item& item, const Domain& domain) {
    return domain.find(item.key.object)->readiness(domain) & item.events;
  }

  [[nodiscard]] const Item* find(const ItemKey& key) const {
    const auto* found = std::ranges::find(own.items, key, &Item::key);
    return found == own.items.end() ? nullptr : found;
  }

  [[nodiscard]] bool reaches(const Domain& domain, ObjectId from) const {
    return from == id() || std::ranges::any_of(domain.find(from)->watched(),
                                               [&](const auto& next) { return reaches(domain, next.first); });
  }

  void put(const Item& item) {
    own.items.edit([&](std::vector<Item>& items) {
      std::erase_if(items, [&](const Item& other) { return other.key == item.key; });
      items.insert(std::ranges::upper_bound(items, item.key, {}, &Item::key), item);
    });
  }

  void remove(ItemKey key) {
    own.items.edit(
        [&](auto& items) { std::erase_if(items, [&](const Item& item) { return item.key == key; }); });
    own.ready.edit([&](auto& ready) { std::erase(ready, key); });
  }

  void makeReady(const ItemKey& key, Domain& domain) {
    if (std::ranges::find(own.ready, key) == own.ready.end()) own.ready.push(key);
    domain.wake(id(), POLLIN);
  }
};

Result controlEpoll(Transaction& transaction) {
  const auto item = transaction.request.data.as<Item>();
  const KernelObject* target = transaction.domain.find(item.key.object);
  if (target == nullptr || !target->isOpen()) return -EBADF;
  auto* epoll = transaction.object<Epoll>();
  if (epoll == nullptr || epoll == target) return -EINVAL;
  return epoll->control(transaction.domain, static_cast<int>(transaction.request.flags), item);
}

int waitOnEpoll(int number, epoll_event* events, int room, Nanoseconds timeout, const sigset_t* mask) {
  Call call("epoll_wait", {addressOf(events), static_cast<unsigned>(room), static_cast<Value>(timeout)});
  const Descriptor descriptor = call.lookUp(number);
  if (room <= 0) return returning(descriptor.kind == Descriptor::Kind::Closed ? -EBADF : -EINVAL);
  InterruptibleCall wait(Restart::Never, mask);
  const auto collect = [](Transaction& transaction) -> Result {
    auto* epoll = transaction.object<Epoll>();
    return epoll == nullptr ? -EINVAL : epoll->collect(transaction);
  };
  const Request request{.procedure = collect,
                        .size = static_cast<std::uint64_t>(room),
                        .timeout = wait.cutShort(timeout),
                        .awaited = POLLIN};
  const Reply reply = call.submitOn(number, descriptor, request, -EINVAL);
  copyOut(events, reply.data.bytes());
  if (reply.result > 1 && imports().timers)
    noteCaveat(
        "the epoll_wait at {line} reports several events, and a timer was not tried at each place among "
        "them");
  const Result result = wait.finish(reply.result);
  return returning(result == -EAGAIN ? 0 : result);
}

}  // namespace

HEDDLE_HOOK(int, epoll_create1, (int flags)) {
  if (goesToRealKernel("epoll_create")) return heddle_real_epoll_create1(flags);
  if ((flags & ~EPOLL_CLOEXEC) != 0) return returning(-EINVAL);
  const auto make = [](Transaction& transaction) -> Result {
    transaction.domain.make<Epoll>(transaction.request.object, O_RDWR);
    return 0;
  };
  return Call("epoll_create").create({.procedure = make}, flags);
}
HEDDLE_HOOK(int, epoll_create, (int size)) {
  return size > 0 ? heddle_hook_epoll_create1(0) : returning(-EINVAL);
}

HEDDLE_HOOK(int, epoll_ctl, (int number, int operation, int target, epoll_event* event)) {
  if (usesRealKernel()) return heddle_real_epoll_ctl(number, operation, target, event);
  if (operation != EPOLL_CTL_DEL && event == nullptr) return returning(-EFAULT);
  const epoll_event given = operation == EPOLL_CTL_DEL ? epoll_event{} : copyIn(event);
  if ((given.events & EPOLLEXCLUSIVE) != 0) {
    refuse("EPOLLEXCLUSIVE is not modelled: leave it out, which only wakes more threads");
  }
  Call call("epoll_ctl", {static_cast<unsigned>(operation), static_cast<unsigned>(target), addressOf(event)});
  const Descriptor epoll = call.lookUp(number);
  const Descriptor watched = call.lookUp(target);
  if (epoll.kind == Descriptor::Kind::Closed) return returning(-EBADF);
  if (watched.kind != Descriptor::Kind::Object)
    return returning(call.submitOn(target, watched, {}, -EPERM).result);
  if (epoll.isReal()) return returning(-EINVAL);
  unite(epoll.object, watched.object);
  const Item item{{watched.object, target}, given.events, given.data.u64};
  const Reply reply = submit({.procedure = controlEpoll,
                              .call = call.name(),
                              .object = epoll.object,
                              .flags = static_cast<unsigned>(operation),
                              .data = blobOf(item)});
  return returning(reply.status == Reply::Status::Closed ? -EBADF : reply.result);
}

HEDDLE_HOOK(int, epoll_pwait,
            (int number, epoll_event* events, int room, int timeout, const sigset_t* mask)) {
  if (goesToRealKernel("epoll_wait")) return heddle_real_epoll_pwait(number, events, room, timeout, mask);
  return waitOnEpoll(number, events, room, timeout < 0 ? kForever : timeout * Nanoseconds{1'000'000}, mask);
}
HEDDLE_HOOK(int, epoll_wait, (int number, epoll_event* events, int room, int timeout)) {
  return heddle_hook_epoll_pwait(number, events, room, timeout, nullptr);
}
HEDDLE_HOOK(int, epoll_pwait2,
            (int number, epoll_event* events, int room, const timespec* limit, const sigset_t* mask)) {
  if (goesToRealKernel("epoll_wait")) return heddle_real_epoll_pwait2(number, events, room, limit, mask);
  const auto timeout = limit == nullptr ? kForever : durationOf(copyIn(limit));
  return timeout ? waitOnEpoll(number, events, room, *timeout, mask) : returning(-EINVAL);
}

}  // namespace heddle::kernel
