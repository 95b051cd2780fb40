#include "runtime/kernel/transaction.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <boost/container_hash/hash.hpp>
#include <set>
#include <tuple>
#include <unordered_map>

#include "runtime/kernel/words.hpp"

namespace heddle::kernel {
namespace {

/// Works out all that one request can do to one domain.
class Evaluation {
 public:
  Evaluation(const Request& request, Value read, bool blocking)
      : request_(request), read_(read), blocking_(blocking) {}

  std::vector<Variant> variants() {
    if (read_ == kMoved) return {unchanged({.status = Reply::Status::Moved})};
    const KernelObject* object = Domain::named(read_).find(request_.object);
    if (request_.needsObject && !isUsable(object)) return {unchanged({.status = Reply::Status::Closed})};
    timeout_ = timeoutOn(object);
    outlivedClose_ = request_.needsObject && !request_.outlivesObject && !object->isOpen();

    std::uint32_t cuts = 0;
    std::vector<Variant> all = {attempt(request_.now, 0, &cuts)};
    std::set<Nanoseconds> expiries = expiries_;
    auto later = expiries.begin();
    if (all[0].reply.result == -EAGAIN && timeout_ != 0)
      all[0] = waitOut(later, expiries.end(), all[0].reply);
    if (all[0].outcome.effect == Effect::Blocks || all[0].reply.status != Reply::Status::Done) return all;
    // A periodic timer that it has waited for has told of its next expiry.
    if (all[0].reply.result != -EAGAIN && expiries.size() != expiries_.size()) {
      expiries = expiries_;
      later = expiries.upper_bound(request_.now + all[0].reply.elapsed);
    }
    for (Reply last = all[0].reply; later != expiries.end() && mayBeLateBy(*later - request_.now); ++later) {
      Variant late = attempt(*later);
      if (late.reply.result == last.result && late.reply.data == last.data) continue;
      // A periodic timer could overrun in every iteration of a loop, so that is on the budget.
      late.outcome.cause = late.reply.result == last.result ? Cause::Spurious : Cause::TimeOut;
      last = all.emplace_back(late).reply;
    }
    for (std::uint32_t cut = 1; cut <= cuts; ++cut) {
      all.emplace_back(attempt(request_.now, cut)).outcome.cause = Cause::Spurious;
    }
    for (Variant& variant : all) variant.outcome.variants = static_cast<std::uint32_t>(all.size());
    return all;
  }

 private:
  using Expiry = std::set<Nanoseconds>::const_iterator;

  [[nodiscard]] bool mayBeLateBy(Nanoseconds delay) const { return delay < request_.patience; }

  /// For a wait that would end by itself after `delay`, or never if that is 0.
  [[nodiscard]] Variant blocked(Nanoseconds delay) const {
    if (blocking_ && (delay == 0 || delay == request_.patientFor)) return {{.effect = Effect::Blocks}};
    return unchanged({.status = Reply::Status::MustWait, .elapsed = delay});
  }

  [[nodiscard]] Nanoseconds timeoutOn(const KernelObject* object) const {
    if (request_.timeout != kAsDescribed) return request_.timeout;
    if ((object->description.statusFlags & O_NONBLOCK) != 0) return 0;
    const Nanoseconds limit = object->timeLimit(request_.awaited);
    return limit == 0 ? kForever : limit;
  }

  [[nodiscard]] bool isUsable(const KernelObject* object) const {
    if (object == nullptr || object->isOpen() || request_.outlivesObject) return object != nullptr;
    return timeoutOn(object) != 0 &&
           (object->description.readyAtClose & (request_.awaited | kAlwaysReported)) == 0;
  }

  /// An operation that can block has to write.
  [[nodiscard]] Variant unchanged(const Reply& reply) const {
    return {blocking_ ? turnsTo(read_) : Outcome{}, reply};
  }

  Variant attempt(Nanoseconds time, std::uint32_t cut = 0, std::uint32_t* cuts = nullptr) {
    Transaction transaction{Domain::named(read_), request_, time, cut};
    transaction.domain.caller = request_.thread;
    Reply& reply = transaction.reply;
    reply = {.mayWait = timeout_ != 0, .outlivedClose = outlivedClose_, .readings = request_.readings};
    std::vector<KernelObject*> objects;
    for (const auto& object : transaction.domain.objects()) objects.push_back(object.get());
    std::ranges::stable_sort(objects, {}, &KernelObject::firstExpiry);
    for (KernelObject* object : objects) {
      const auto expiry = request_.awaited != 0 ? object->elapse(transaction) : std::nullopt;
      if (expiry) expiries_.insert(*expiry);
    }
    reply.timerRuns = !expiries_.empty();
    reply.result = request_.procedure(transaction);
    reply.elapsed = transaction.time - request_.now;
    if (cuts != nullptr) *cuts = transaction.cuts;
    if (reply.result == -EAGAIN) return reply.readings = request_.readings, unchanged(reply);
    const Value next = std::move(transaction.domain).intern();
    return next == read_ ? unchanged(reply) : Variant{turnsTo(next), reply};
  }

  // A wait that can end by itself never blocks: waiting for a while is the same as calling later.
  Variant waitOut(Expiry& expiry, Expiry end, Reply reply) {
    for (; expiry != end && (timeout_ == kForever || *expiry - request_.now <= timeout_); ++expiry) {
      Variant fired = attempt(*expiry);
      if (fired.reply.result == -EAGAIN) continue;
      if (!mayBeLateBy(*expiry - request_.now)) return blocked(*expiry - request_.now);
      ++expiry;
      fired.outcome.cause = Cause::TimeOut;
      return fired;
    }
    if (timeout_ == kForever || !mayBeLateBy(timeout_)) return blocked(std::max<Nanoseconds>(timeout_, 0));
    expiry = end;
    reply.elapsed = timeout_;
    Variant timedOut = unchanged(reply);
    timedOut.outcome.cause = Cause::TimeOut;
    return timedOut;
  }

  const Request& request_;
  Value read_;
  bool blocking_;
  Nanoseconds timeout_ = 0;
  bool outlivedClose_ = false;
  std::set<Nanoseconds> expiries_;
};

Outcome transact(const Operation& operation, Value read, std::uint32_t variant) {
  return variantOf(operation, read, variant).outcome;
}

using EvaluationKey = std::tuple<Value, Value, bool>;
std::unordered_map<EvaluationKey, std::vector<Variant>, boost::hash<EvaluationKey>> evaluations;

}  // namespace

std::uintptr_t Procedure::offsetOf(Function function) {
  return reinterpret_cast<std::uintptr_t>(function) - addressOf(&evaluations);
}

Result Procedure::operator()(Transaction& transaction) const {
  return reinterpret_cast<Function>(addressOf(&evaluations) + offset_)(transaction);
}

std::size_t Transaction::shorten(std::size_t count) {
  cuts = static_cast<std::uint32_t>(std::clamp<std::size_t>(count, 1, 4) - 1);
  return cut == 0 ? count : std::array{std::size_t{1}, count - 1, count / 2}[cut - 1];
}

// A scheduler's thread tries an operation with `blocking` unset, so the transition looks at `expected`.
Operation transacting(std::uint64_t home, Blob request, bool blocking) {
  Operation operation = updating(wordIn(Table::Domains, home), transact, request.name, blocking);
  operation.blocking = blocking;
  return operation;
}

bool isTransaction(const Operation& operation) {
  return tableOf(operation.address) == Table::Domains && operation.operand > kMoved;
}

const Variant& variantOf(const Operation& transaction, Value read, std::uint32_t variant) {
  const bool blocking = transaction.expected != 0;
  const auto [entry, isNew] = evaluations.try_emplace({transaction.operand, read, blocking});
  if (isNew) {
    const OutsideTest outside;
    entry->second = Evaluation(Blob{transaction.operand}.as<Request>(), read, blocking).variants();
  }
  // A trial of another clock may ask for a variant that only the search's own had.
  return entry->second[variant < entry->second.size() ? variant : 0];
}

}  // namespace heddle::kernel
