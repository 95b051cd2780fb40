// timerfd, on the virtual clock.
//
// A periodic timer's state does not say how far it has got, so that a loop which only reads it comes back to
// the same state. Each thread remembers up to when it has counted the expiries. The same goes for a timer
// that is renewed: set again, to the same delay, by the thread that saw it expire. Asio's idle loop does
// that.
#include <fcntl.h>
#include <sys/timerfd.h>

#include <algorithm>

#include "runtime/kernel/call.hpp"

namespace heddle::kernel {
namespace {

struct TimerSetting {
  Nanoseconds first;  ///< 0 if it is disarmed.
  Nanoseconds interval;
};

struct TimerState {
  TimerSetting setting;
  Nanoseconds firedAt;  ///< Of the first expiry, once a thread has seen it.
  std::uint64_t expiries;
  std::uint64_t counter;  ///< The last thread to count expiries.
  Nanoseconds delay;      ///< With which it was set, if that was to expire once.
  std::uint64_t isRenewed;
  Nanoseconds lag;  ///< Of its clock.
};

class Timer final : public ObjectWith<Timer, TimerState> {
 public:
  [[nodiscard]] const char* noun() const override { return "timerfd"; }
  [[nodiscard]] const char* obstacle(Events /*awaited*/) const override { return "is not armed"; }
  [[nodiscard]] Events readiness(const Domain& /*domain*/) const override {
    return own.expiries != 0 ? POLLIN : 0;
  }

  Result read(Transaction& transaction) override {
    if (transaction.request.size < sizeof(own.expiries)) return -EINVAL;
    if (own.expiries == 0) return -EAGAIN;
    transaction.reply.data = blobOf(std::exchange(own.expiries, 0));
    return sizeof(own.expiries);
  }

  [[nodiscard]] Nanoseconds firstExpiry() const override { return own.setting.first; }

  std::optional<Nanoseconds> elapse(Transaction& transaction) override {
    if (!isOpen()) return std::nullopt;
    transaction.time = std::max(transaction.time, own.firedAt);
    if (own.setting.first == 0) return std::nullopt;
    const std::uint64_t due = own.isRenewed != 0
                                  ? transaction.time >= nextExpiry(transaction)
                                  : expiriesBy(transaction.time) - expiriesBy(countedUpTo(transaction));
    if (due != 0) {
      if (own.expiries == 0) transaction.domain.wake(id(), POLLIN);
      own.expiries += due;
      own.firedAt = own.setting.first;
      own.counter = transaction.request.thread;
      own.setting.interval == 0 ? void(own.setting.first = 0) : noteCounted(transaction);
    }
    if (own.setting.first == 0 || nextExpiry(transaction) - transaction.time >= kDecade) return std::nullopt;
    return nextExpiry(transaction);
  }

  /// With the time that is left in place of `first`.
  [[nodiscard]] TimerSetting remaining(const Transaction& transaction) const {
    const bool runs = own.setting.first != 0 && (own.setting.first > transaction.time ||
                                                 own.setting.interval != 0 || own.isRenewed != 0);
    return {runs ? std::max<Nanoseconds>(nextExpiry(transaction) - transaction.time, 0) : 0,
            own.setting.interval};
  }

  void setClock(clockid_t clock) { own.lag = lagOf(clock); }

  void set(Transaction& transaction, TimerSetting setting, Nanoseconds delay) {
    if ((transaction.request.flags & TFD_TIMER_ABSTIME) != 0 && setting.first != 0)
      setting.first = virtualTimeOf(setting.first, own.lag);
    if (delay == 0 || delay != own.delay || own.firedAt == 0 || own.counter != transaction.request.thread) {
      own = {.setting = setting, .delay = delay, .lag = own.lag};
      return;
    }
    own.setting.first = own.firedAt;
    own.expiries = 0;
    own.isRenewed = 1;
    noteCounted(transaction);
  }

 private:
  [[nodiscard]] Nanoseconds expiriesBy(Nanoseconds time) const {
    if (time < own.setting.first) return 0;
    return own.setting.interval == 0 ? 1 : 1 + (time - own.setting.first) / own.setting.interval;
  }
  [[nodiscard]] Nanoseconds nextExpiry(const Transaction& transaction) const {
    if (own.isRenewed != 0) return countedUpTo(transaction) + own.delay;
    return own.setting.first + expiriesBy(transaction.time) * own.setting.interval;
  }

  [[nodiscard]] Nanoseconds countedUpTo(const Transaction& transaction) const {
    if (own.firedAt == 0) return 0;
    const Request& request = transaction.request;
    const auto* reading = std::ranges::find(request.readings, id(), &TimerReading::timer);
    const bool knows = own.counter == request.thread && reading != request.readings.end();
    return std::clamp(knows ? reading->time : request.now, own.firedAt, transaction.time);
  }

  void noteCounted(Transaction& transaction) {
    transaction.reply.readings.edit([&](std::vector<TimerReading>& readings) {
      std::erase_if(readings, [&](const TimerReading& reading) { return reading.timer == id(); });
      readings.push_back({id(), transaction.time});
    });
  }
};

/// Sets the timer too, if the request has a setting. Its argument is then the delay.
Result exchangeSetting(Transaction& transaction) {
  auto* timer = transaction.object<Timer>();
  if (timer == nullptr) return -EINVAL;
  const Request& request = transaction.request;
  transaction.reply.data = blobOf(timer->remaining(transaction));
  if (!request.data.empty())
    timer->set(transaction, request.data.as<TimerSetting>(), static_cast<Nanoseconds>(request.argument));
  return 0;
}

Request askingAt(Nanoseconds now) {
  return {.procedure = exchangeSetting,
          .thread = running->threadPointer,
          .now = now,
          .readings = peekAt(*running).readings};
}

int reportSetting(const Reply& reply, itimerspec* setting) {
  const auto left = reply.data.as<TimerSetting>();
  if (reply.result == 0 && setting != nullptr) {
    copyOut(setting, {.it_interval = timespecOf(left.interval), .it_value = timespecOf(left.first)});
  }
  return returning(reply.result);
}

}  // namespace

HEDDLE_HOOK(int, timerfd_create, (int clock, int flags)) {
  if (goesToRealKernel("timerfd_create")) return heddle_real_timerfd_create(clock, flags);
  if (!imports().timers)
    refuse("timerfd_create is not modelled if it is looked up at run time: call it by name");
  const bool isKnown = clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_BOOTTIME;
  if (!isKnown || (flags & ~(TFD_NONBLOCK | TFD_CLOEXEC)) != 0) return returning(-EINVAL);
  const auto make = [](Transaction& transaction) -> Result {
    transaction.domain.make<Timer>(transaction.request.object, transaction.request.flags | O_RDWR)
        .setClock(static_cast<clockid_t>(transaction.request.argument));
    return 0;
  };
  return Call("timerfd_create")
      .create({.procedure = make, .argument = static_cast<std::uint64_t>(clock)}, flags);
}

HEDDLE_HOOK(int, timerfd_settime, (int number, int flags, const itimerspec* setting, itimerspec* previous)) {
  if (usesRealKernel()) return heddle_real_timerfd_settime(number, flags, setting, previous);
  const itimerspec given = copyIn(setting);
  const auto value = durationOf(given.it_value);
  const auto interval = durationOf(given.it_interval);
  if (!value || !interval || (flags & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET)) != 0) {
    return returning(-EINVAL);
  }
  Call call("timerfd_settime", {addressOf(setting), static_cast<unsigned>(flags)});
  const Descriptor descriptor = call.lookUp(number);
  const Nanoseconds now = currentTime();
  const TimerSetting next{*value == 0 || (flags & TFD_TIMER_ABSTIME) != 0 ? *value : now + *value, *interval};
  Request request = askingAt(now);
  request.data = blobOf(next);
  request.flags = flags;
  // The old setting tells whether the timer has expired, which it may have at any moment.
  if (previous != nullptr) request.awaited = POLLIN;
  if (*interval == 0 && (flags & TFD_TIMER_ABSTIME) == 0) request.argument = *value;
  return reportSetting(call.submitOn(number, descriptor, request, -EINVAL), previous);
}

HEDDLE_HOOK(int, timerfd_gettime, (int number, itimerspec* setting)) {
  if (usesRealKernel()) return heddle_real_timerfd_gettime(number, setting);
  const Request request = askingAt(readClock());
  return reportSetting(Call("timerfd_gettime").submitOn(number, request, -EINVAL), setting);
}

}  // namespace heddle::kernel
