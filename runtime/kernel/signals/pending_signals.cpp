// The signals that have been sent and not yet taken, and signalfd, which reads them.
#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/signals/signals.hpp"

namespace heddle::kernel {
namespace {

/// From here on signals queue. An earlier one that is already pending is dropped.
constexpr int kFirstRealTimeSignal = 32;

class PendingSignals final : public ObjectWith<PendingSignals, List<Signal>> {
 public:
  [[nodiscard]] const char* noun() const override { return "signals"; }
  [[nodiscard]] Events readiness(const Domain& /*domain*/) const override { return 0; }

  /// The thread's own come first, and then the lowest. Null if there is none.
  static const Signal* next(const Domain& domain, SignalSet wanted, std::uint64_t thread, bool toHandle) {
    const auto* self = domain.find<PendingSignals>(kPendingSignals);
    const auto rank = [](const Signal& signal) { return std::pair(signal.thread == 0, signal.number); };
    const Signal* found = nullptr;
    for (const Signal& signal : self != nullptr ? self->own : List<Signal>{}) {
      const std::uint64_t owner = signal.thread == 0 && toHandle ? signal.taker : signal.thread;
      if ((only(signal.number) & wanted) == 0 || (owner != 0 && owner != thread)) continue;
      if (found == nullptr || rank(signal) < rank(*found)) found = &signal;
    }
    return found;
  }

  /// There is no object while none is pending.
  template <typename Change>
  static void edit(Domain& domain, Change change) {
    auto* self = domain.find<PendingSignals>(kPendingSignals);
    if (self == nullptr) self = &domain.make<PendingSignals>(kPendingSignals, 0);
    self->own.edit(change);
    if (self->own.empty()) domain.erase(kPendingSignals);
  }

  static void remove(Domain& domain, const Signal* signal) {
    const std::ptrdiff_t index = signal - domain.find<PendingSignals>(kPendingSignals)->own.begin();
    edit(domain, [&](std::vector<Signal>& signals) { signals.erase(signals.begin() + index); });
  }
};

class SignalDescriptor final : public ObjectWith<SignalDescriptor, SignalSet> {
 public:
  [[nodiscard]] const char* noun() const override { return "signalfd"; }
  [[nodiscard]] const char* obstacle(Events /*awaited*/) const override { return "has no signal"; }
  [[nodiscard]] bool hasExactEdges(Events /*events*/) const override { return false; }
  [[nodiscard]] Events readiness(const Domain& domain) const override {
    return PendingSignals::next(domain, own, domain.caller, false) != nullptr ? POLLIN : 0;
  }

  Result read(Transaction& transaction) override {
    if (transaction.request.size < sizeof(signalfd_siginfo)) return -EINVAL;
    Domain& domain = transaction.domain;
    std::string bytes;
    while (bytes.size() + sizeof(signalfd_siginfo) <= transaction.request.size) {
      const Signal* signal = PendingSignals::next(domain, own, domain.caller, false);
      if (signal == nullptr) break;
      bytes += bytesOf(signalfd_siginfo{.ssi_signo = static_cast<std::uint32_t>(signal->number),
                                        .ssi_code = signal->code,
                                        .ssi_pid = static_cast<std::uint32_t>(getpid()),
                                        .ssi_uid = getuid(),
                                        .ssi_int = static_cast<std::int32_t>(signal->value),
                                        .ssi_ptr = signal->value});
      PendingSignals::remove(domain, signal);
    }
    transaction.reply.data = Blob::of(bytes);
    return bytes.empty() ? -EAGAIN : std::ssize(bytes);
  }

  void notice(Domain& domain, ObjectId other, Events /*events*/) override {
    if (other == kPendingSignals) domain.wake(id(), POLLIN);
  }
};

constexpr std::uint64_t kToHandle = 1;
constexpr std::uint64_t kOnlyLooks = 2;

Result takeSignal(Transaction& transaction) {
  const Request& request = transaction.request;
  const Signal* signal = PendingSignals::next(transaction.domain, request.argument, request.thread,
                                              (request.flags & kToHandle) != 0);
  if (signal == nullptr) return -EAGAIN;
  transaction.reply.data = blobOf(*signal);
  if ((request.flags & kOnlyLooks) == 0) PendingSignals::remove(transaction.domain, signal);
  return signal->number;
}

Reply submitOnSignals(Request request) {
  request.object = kPendingSignals;
  request.needsObject = false;
  request.thread = running->threadPointer;
  return submit(request);
}

}  // namespace

void addPending(const Signal& signal, const char* call) {
  const auto add = [](Transaction& transaction) -> Result {
    const auto sent = transaction.request.data.as<Signal>();
    bool isNew = false;
    PendingSignals::edit(transaction.domain, [&](std::vector<Signal>& signals) {
      const auto isSame = [&](const Signal& other) {
        return other.number == sent.number && other.thread == sent.thread;
      };
      isNew = sent.number >= kFirstRealTimeSignal || std::ranges::none_of(signals, isSame);
      if (isNew) signals.push_back(sent);
    });
    if (isNew) transaction.domain.wake(kPendingSignals);
    transaction.reply.data = transaction.request.data;
    return 0;
  };
  submitOnSignals({.procedure = add, .call = Blob::of(call), .data = blobOf(signal)});
}

void passOnSignals(const Thread& taker) {
  const auto passOn = [](Transaction& transaction) -> Result {
    PendingSignals::edit(transaction.domain, [&](std::vector<Signal>& signals) {
      for (Signal& signal : signals) {
        if (signal.thread == 0 && signal.taker == transaction.request.argument) signal.taker = 0;
      }
    });
    return 0;
  };
  submitOnSignals({.procedure = passOn, .argument = taker.threadPointer});
}

SignalSet pendingSignals() {
  const auto list = [](Transaction& transaction) -> Result {
    SignalSet& found = transaction.reply.argument;
    while (const Signal* signal =
               PendingSignals::next(transaction.domain, ~found, transaction.request.thread, false)) {
      found |= only(signal->number);
    }
    return 0;
  };
  return submitOnSignals({.procedure = list}).argument;
}

Signal takeToHandle(SignalSet wanted, bool onlyLooks) {
  return submitOnSignals({.procedure = takeSignal,
                          .call = Blob::of(onlyLooks ? "" : "is interrupted"),
                          .flags = kToHandle | (onlyLooks ? kOnlyLooks : 0),
                          .argument = wanted})
      .data.as<Signal>();
}

Reply awaitSignal(SignalSet wanted, Nanoseconds timeout, const char* call) {
  return submitOnSignals(
      {.procedure = takeSignal, .call = Blob::of(call), .argument = wanted, .timeout = timeout});
}

bool discardPending(int number) {
  const auto discard = [](Transaction& transaction) -> Result {
    std::size_t count = 0;
    PendingSignals::edit(transaction.domain, [&](std::vector<Signal>& signals) {
      count = std::erase_if(
          signals, [&](const Signal& one) { return only(one.number) == transaction.request.argument; });
    });
    return static_cast<Result>(count);
  };
  return submitOnSignals({.procedure = discard, .argument = only(number)}).result != 0;
}

HEDDLE_HOOK(int, signalfd, (int number, const sigset_t* set, int flags)) {
  if (goesToRealKernel("signalfd")) return heddle_real_signalfd(number, set, flags);
  if (!imports().signalDescriptors)
    refuse("signalfd is not modelled if it is looked up at run time: call it by name");
  if ((flags & ~(SFD_NONBLOCK | SFD_CLOEXEC)) != 0) return returning(-EINVAL);
  Call call("signalfd");
  if (number != -1) {
    const auto change = [](Transaction& transaction) -> Result {
      auto* descriptor = transaction.object<SignalDescriptor>();
      if (descriptor == nullptr) return -EINVAL;
      descriptor->own = transaction.request.argument;
      transaction.domain.wake(descriptor->id(), POLLIN);
      return 0;
    };
    const Result error =
        call.submitOn(number, {.procedure = change, .argument = readSignalSet(set)}, -EINVAL).result;
    return returning(error != 0 ? error : number);
  }
  const auto make = [](Transaction& transaction) -> Result {
    const Request& request = transaction.request;
    transaction.domain.make<SignalDescriptor>(request.object, request.flags | O_RDWR).own = request.argument;
    return 0;
  };
  number = call.create({.procedure = make, .argument = readSignalSet(set)}, flags);
  unite(call.object(), kPendingSignals);
  return number;
}

}  // namespace heddle::kernel
