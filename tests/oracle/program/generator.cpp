#include "tests/oracle/program/generator.hpp"

#include <algorithm>
#include <span>

namespace oracle {
namespace {

class Generator {
 public:
  Generator(Dice& dice, unsigned features)
      : dice_(dice),
        features_(features),
        variables_(dice.oneOf<std::uint8_t>({1, 2, 2, 2, 3})),
        seqCstPercent_(dice.oneOf({0, 20, 50, 80})),
        updatePercent_(dice.oneOf({5, 20, 20, 60})),
        lockPercent_(dice.oneOf({0, 0, 15, 50})) {}

  Program anyProgram() {
    const int threads = dice_.oneOf({2, 2, 3, 3, 3, 4});
    Program program(has(kTwins) ? std::max(2, threads - dice_.below(2)) : threads + 1);
    for (std::size_t index = 1; index < program.size(); ++index) {
      program[index] = pieces(dice_.between(1, threads == 2 ? 4 : threads == 3 ? 3 : 2), index);
    }
    if (uses(kTwins, 50))
      program[1].insert(program[1].begin(),
                        access(0, dice_.oneOf({Op::FetchAdd, Op::Exchange, Op::CompareExchange})));
    addRoot(program, threads);
    return program;
  }

  Program ring() {
    const int threads = dice_.oneOf({2, 2, 3, 3, 3, 4});
    seqCstPercent_ = dice_.oneOf({0, 30, 50, 70, 85});
    updatePercent_ = dice_.oneOf({0, 10, 25});
    const int fencePercent = dice_.oneOf({0, 30, 70});
    Program program(threads + 1);
    bool startsWithWrite = true;
    int variable = 0;
    for (int index = 1; index <= threads; ++index) {
      Body& body = program[index];
      body.push_back(readOrWrite(variable, startsWithWrite));
      bool endsWithWrite = startsWithWrite;
      if (threads == 2 || dice_.percent(85)) {
        const int next = index == threads ? 0 : variable + 1;
        if (dice_.percent(threads == 2 ? 50 : 20)) body.push_back(access(dice_.oneOf({variable, next, 3})));
        if (dice_.percent(fencePercent)) body.push_back(fence());
        if (dice_.percent(10)) body.push_back(access(next));
        variable = next;
        endsWithWrite = dice_.percent(50);
        body.push_back(readOrWrite(variable, endsWithWrite));
      }
      startsWithWrite = !endsWithWrite || dice_.percent(35);
    }
    spawnAndJoin(program);
    return program;
  }

  Program counters() {
    constexpr int kCounter = 3;
    Program program = anyProgram();
    const bool marks = dice_.percent(40);
    for (Body& body : std::span(program).subspan(1)) {
      for (int count = dice_.oneOf({1, 1, 2}); count > 0; --count) {
        Instruction use =
            dice_.percent(85) ? access(kCounter, marks ? Op::Store : Op::FetchAdd) : access(kCounter);
        if (use.op == Op::Store && dice_.percent(90)) use.style = Style::Discards, use.value = 1;
        if (use.op == Op::FetchAdd && dice_.percent(95)) use.style = Style::Discards;
        if (dice_.percent(use.style == Style::Discards ? 15 : 80))
          use.guard = Guard::IfEqual, use.guardValue = dice_.below(3);
        body.insert(body.begin() + dice_.below(body.size() + 1), use);
      }
    }
    Body& root = program[0];
    root.insert(root.end() - dice_.oneOf({0, 0, 0, 1}), access(kCounter, Op::Load));
    return program;
  }

  Program crowd() {
    Program program(dice_.oneOf({4, 4, 5}));
    updatePercent_ = 10;
    for (std::size_t index = 1; index < program.size(); ++index) {
      Body& body = program[index];
      if (dice_.percent(35)) body.push_back(access(dice_.between(1, 2)));
      body.push_back({.op = Op::Store, .value = static_cast<std::uint8_t>(index), .order = storeOrder()});
      if (dice_.percent(10)) body.push_back(access(0, Op::Store));
      if (dice_.percent(35)) body.push_back(access(dice_.between(1, 2)));
    }
    spawnAndJoin(program);
    Body& reader = program[dice_.below(program.size())];
    reader.insert(reader.begin() + dice_.below(reader.size() + 1), access(0, Op::Load));
    return program;
  }

  Program retriers() {
    Program program(dice_.oneOf({4, 4, 5}));
    const auto store = [&](std::uint8_t variable) -> Instruction {
      return {.op = Op::Store,
              .object = variable,
              .value = dice_.oneOf<std::uint8_t>({1, 1, 2}),
              .order = storeOrder()};
    };
    program[1] = {store(0), store(1), store(dice_.below(2))};
    for (std::size_t index = 2; index < program.size(); ++index) {
      Instruction retrier = loop(dice_.below(2));
      if (retrier.op != Op::RetryLoop) retrier.op = Op::AwaitBoth;
      if (retrier.op == Op::AwaitBoth) retrier.expected = dice_.oneOf({0, 1, 1, 2});
      program[index] = {index == 3 && dice_.percent(40) ? store(dice_.below(2)) : retrier};
      if (dice_.percent(30)) program[index].push_back(store(dice_.below(2)));
    }
    spawnAndJoin(program);
    return program;
  }

  Program confirmers() {
    Program program(dice_.oneOf({3, 4, 4, 5}));
    const auto write = [&](int variable) {
      Instruction one =
          access(variable, variable == 0 ? Op::Exchange : dice_.oneOf({Op::Store, Op::Exchange}));
      one.value = dice_.oneOf<std::uint8_t>({0, 1, 2, 4});
      return one;
    };
    for (std::size_t index = 1; index < program.size(); ++index) {
      Body& body = program[index];
      Instruction retrier = access(0, dice_.oneOf({Op::PeekLoop, Op::PeekLoop, Op::PeekLoop, Op::ReloadLoop,
                                                   Op::ReloadLoop, Op::AwaitBoth}));
      retrier.style = retrier.op != Op::AwaitBoth && dice_.percent(15) ? Style::Weak : backOff();
      if (retrier.op == Op::AwaitBoth) retrier.order = loadOrder();
      if (dice_.percent(20)) body.push_back(access(dice_.between(1, 2), Op::Load));
      body.push_back(dice_.percent(index == 1 ? 40 : 85) ? retrier : write(dice_.below(2)));
      if (dice_.percent(45)) body.push_back(write(dice_.below(3)));
    }
    spawnAndJoin(program);
    if (dice_.percent(50)) makeLastTwoTwins(program);
    return program;
  }

  Program exchangers() {
    seqCstPercent_ = dice_.oneOf({0, 0, 25});
    const int loopPercent = dice_.oneOf({0, 30, 60});
    Program program(dice_.oneOf({4, 4, 4, 5}));
    for (std::size_t index = 1; index < program.size(); ++index) {
      Body& body = program[index];
      for (int count = dice_.between(1, program.size() == 4 ? 3 : 2); count > 0; --count) {
        Instruction one = access(0, dice_.oneOf({Op::FetchAdd, Op::Exchange}));
        if (dice_.percent(45)) {
          one.op = dice_.percent(loopPercent)
                       ? dice_.oneOf({Op::AwaitAndSet, Op::AwaitAndSet, Op::ReloadLoop, Op::PeekLoop})
                       : Op::WeakCompareExchange;
          one.style = one.op == Op::WeakCompareExchange ? Style::Ordinary
                      : dice_.percent(15)               ? Style::Weak
                                                        : backOff();
        }
        if (one.op <= Op::WeakCompareExchange && dice_.percent(20)) one.object = 1;
        append(body, dice_.percent(25) ? statement(index, !body.empty()) : Body{one});
        if (dice_.percent(10)) body.push_back(fence());
      }
    }
    spawnAndJoin(program);
    if (uses(kTwins, 100)) makeLastTwoTwins(program);
    program[0].push_back(access(0, Op::Load));
    return program;
  }

  Program contenders() {
    Program program(dice_.oneOf({3, 4, 4, 4, 5}));
    const int lockPercent = dice_.oneOf({0, 70, 100});
    for (std::size_t index = 1; index < program.size(); ++index) {
      Body& body = program[index];
      const auto maybeAccess = [&] {
        if (dice_.percent(30)) body.push_back(access(dice_.percent(10) ? 0 : dice_.between(1, 2)));
      };
      maybeAccess();
      for (int rounds = program.size() < 5 && dice_.percent(20) ? 2 : 1; rounds > 0; --rounds) {
        const bool locks = dice_.percent(lockPercent);
        Instruction entry = access(0, locks ? dice_.oneOf({Op::TestAndSet, Op::TestThenSet})
                                            : dice_.oneOf({Op::ReloadLoop, Op::ReloadLoop, Op::Await}));
        entry.style = entry.op != Op::TestAndSet && dice_.percent(25) ? Style::Weak : backOff();
        if (entry.op == Op::Await) entry.order = loadOrder(), entry.value = 0;
        body.push_back(entry);
        maybeAccess();
        if (locks && dice_.percent(95)) body.push_back({.op = Op::Store, .order = storeOrder()});
      }
      maybeAccess();
    }
    spawnAndJoin(program);
    return program;
  }

  Program handOver() {
    const int threads = dice_.oneOf({2, 2, 3, 3});
    Program program(threads + 1);
    for (int index = 1; index <= threads; ++index) {
      Body& body = program[index];
      Instruction data = plainAccess(0);
      if (index > 1) {
        body.push_back(access(0, dice_.oneOf({Op::Load, Op::Load, Op::FetchAdd, Op::CompareExchange})));
        if (dice_.percent(40)) body.push_back(fence());
        data.guard = Guard::IfEqual;
        data.guardValue = dice_.between(1, 2);
      }
      if (index == 1 || index == threads || dice_.percent(40)) body.push_back(data);
      if (index == threads) continue;
      if (dice_.percent(40)) body.push_back(fence());
      for (int count = dice_.oneOf({1, 1, 2}); count > 0; --count) {
        body.push_back(access(0, dice_.oneOf({Op::Store, Op::Store, Op::FetchAdd, Op::Exchange})));
      }
    }
    spawnAndJoin(program);
    return program;
  }

 private:
  [[nodiscard]] bool has(Feature feature) const { return (features_ & feature) != 0; }
  bool uses(Feature feature, int percent) { return has(feature) && dice_.percent(percent); }

  static void append(Body& body, const Body& more) { body.insert(body.end(), more.begin(), more.end()); }

  static void spawnAndJoin(Program& program) {
    for (const Op op : {Op::Spawn, Op::Join}) {
      for (std::size_t index = 1; index < program.size(); ++index) {
        program[0].push_back({.op = op,
                              .object = static_cast<std::uint8_t>(index - 1),
                              .value = static_cast<std::uint8_t>(index),
                              .style = op == Op::Join ? Style::TakesResult : Style::Ordinary});
      }
    }
  }

  static void makeLastTwoTwins(Program& program) {
    program.pop_back();
    for (Instruction& one : program[0]) {
      one.value = std::min(one.value, static_cast<std::uint8_t>(program.size() - 1));
      one.style = Style::Ordinary;
    }
  }

  void addRoot(Program& program, int threads) {
    const Style joining = dice_.percent(has(kTwins) ? 25 : 90) ? Style::TakesResult : Style::Ordinary;
    const int bodies = static_cast<int>(program.size()) - 1;
    Body& root = program[0];
    Body joins;
    for (int index = 0; index < threads; ++index) {
      const auto child = static_cast<std::uint8_t>(index);
      // The threads beyond the number of bodies are twins of the first.
      const auto body = static_cast<std::uint8_t>(std::max(1, child + 1 - (threads - bodies)));
      const Instruction spawn{.op = Op::Spawn, .object = child, .value = body};
      const Instruction join{.op = Op::Join, .object = child, .style = joining};
      if (body > 1 && dice_.percent(15)) {
        nest(program[dice_.between(1, body - 1)], spawn, join);
        continue;
      }
      root.push_back(spawn);
      if (uses(kAbandonedThreads, 40)) {
        root.back().style = Style::Abandoned;
      } else {
        joins.push_back(join);
      }
      if (dice_.percent(10)) append(root, pieces(1, 0));
      if (dice_.percent(8)) append(joins, pieces(1, 0));
    }
    append(root, joins);
    if (joining == Style::Ordinary || dice_.percent(40)) {
      for (std::uint8_t variable = 0; variable < variables_; ++variable) {
        root.push_back(
            {.op = has(kPlainAccesses) && dice_.percent(70) ? Op::PlainRead : Op::Load, .object = variable});
      }
    }
  }

  void nest(Body& parent, Instruction spawn, const Instruction& join) {
    const int at = dice_.below(parent.size() + 1);
    if (at > 0 && dice_.percent(40)) guard(spawn);
    parent.insert(parent.begin() + at, spawn);
    // Joining while a lock is held could be a deadlock.
    parent.insert(has(kNestedLocks) ? parent.begin() + dice_.between(at + 1, static_cast<int>(parent.size()))
                                    : parent.end(),
                  join);
  }

  Body pieces(int count, std::size_t owner) {
    Body body;
    for (; count > 0; --count) {
      if (!body.empty() && uses(kSwitchContexts, 60)) body.push_back({.op = Op::SwitchContext});
      append(body, piece(owner, !body.empty()));
    }
    return body;
  }

  Body piece(std::size_t owner, bool mayBranch) {
    if (uses(kWaits, 45)) return dice_.percent(50) ? waiter() : notifier();
    if (uses(kAtomicWaits, 50)) return atomicWaiterOrNotifier();
    if (uses(kLoops, 10)) return spinLocked(statement(owner, true));
    const bool wantsLocks = has(kAttempts) || has(kSharedLocks) || has(kNestedLocks);
    if (!dice_.percent(wantsLocks ? 50 : lockPercent_)) return statement(owner, mayBranch);
    Body body = statement(owner, mayBranch);
    if (uses(kSwitchContexts, 50)) body.push_back({.op = Op::SwitchContext});
    if (dice_.percent(25)) append(body, statement(owner, true));
    const std::uint8_t lock =
        uses(kSharedLocks, 80) ? kSharedMutex : dice_.percent(has(kNestedLocks) ? 50 : 25);
    if (uses(kNestedLocks, 40)) body = locked(lock == 0 ? 1 : 0, body);
    return locked(lock, body);
  }

  Body locked(std::uint8_t lock, Body body) {
    const bool shared = lock == kSharedMutex && dice_.percent(55);
    Instruction entry{.op = shared ? Op::LockShared : Op::Lock, .object = lock};
    if (uses(kAttempts, 50)) {
      entry.op = shared ? Op::TryLockShared : Op::TryLock;
      if (dice_.percent(30)) entry.style = Style::Timed;
    }
    body.insert(body.begin(), entry);
    body.push_back({.op = Op::Unlock, .object = lock});
    return body;
  }

  Body spinLocked(Body body) {
    const std::uint8_t flag = kAtomics - 1;
    body.insert(body.begin(),
                {.op = Op::TestAndSet, .object = flag, .order = updateOrder(), .style = backOff()});
    if (dice_.percent(90)) body.push_back({.op = Op::Store, .object = flag, .order = storeOrder()});
    return body;
  }

  Body waiter() {
    return {{.op = Op::Lock},
            {.op = dice_.oneOf({Op::Wait, Op::TimedWait, Op::WaitUntil, Op::WaitUntil}),
             .object = dice_.percent(10),
             .value = 1},
            access(0),
            {.op = Op::Unlock}};
  }

  Body atomicWaiterOrNotifier() {
    if (dice_.percent(45))
      return {
          {.op = Op::AtomicWait, .object = kAtomicWaiters, .value = dice_.percent(25), .order = loadOrder()}};
    return {access(0, dice_.oneOf({Op::Store, Op::FetchAdd})),
            {.op = dice_.oneOf({Op::NotifyOne, Op::NotifyAll}), .object = kAtomicWaiters}};
  }

  Body notifier() {
    Body body = {{.op = Op::Store, .value = 1}};
    const Instruction notify{.op = dice_.oneOf({Op::NotifyOne, Op::NotifyAll}), .object = dice_.percent(10)};
    const bool inside = dice_.percent(50);
    if (inside) body.push_back(notify);
    if (dice_.percent(70)) body = locked(0, body);
    if (!inside) body.push_back(notify);
    return body;
  }

  Body statement(std::size_t owner, bool mayBranch) {
    Body body = {instruction()};
    if (mayBranch && dice_.percent(25)) guard(body[0]);
    if (owner > 0 && uses(kPrivatePlainWrites, 35)) {
      body.push_back(
          {.op = Op::PlainWrite, .object = static_cast<std::uint8_t>(owner - 1), .value = dice_.below(3)});
    }
    if (uses(kAssumptions, 10)) body.push_back({.op = Op::Assume, .value = dice_.between(1, 2)});
    if (uses(kAssertions, 20))
      body.push_back({.op = Op::Assert, .value = dice_.between(1, 3), .line = ++lines_});
    return body;
  }

  Instruction instruction() {
    const std::uint8_t variable = dice_.below(variables_);
    if (uses(kPlainAccesses, has(kSwitchContexts) ? 85 : 40)) return plainAccess(variable);
    if (uses(kPermits, 50)) {
      const bool tries = uses(kAttempts, 60);
      const Op op = dice_.percent(55) ? Op::Release : tries ? Op::TryAcquire : Op::Acquire;
      return {.op = op,
              .object = dice_.below(kSemaphores),
              .style = op == Op::TryAcquire && dice_.percent(30) ? Style::Timed : Style::Ordinary};
    }
    if (uses(kLoops, 35)) return loop(variable);
    if (uses(kWeakExchanges, 30)) return access(variable, Op::WeakCompareExchange);
    if (dice_.percent(4)) return {.op = Op::Choose, .value = dice_.between(2, 3)};
    return dice_.percent(6) ? fence() : access(variable);
  }

  Instruction loop(std::uint8_t variable) {
    Instruction loop =
        access(variable, dice_.oneOf({Op::Await, Op::Await, Op::AwaitBoth, Op::RetryLoop, Op::RetryLoop}));
    loop.style = loop.op == Op::RetryLoop && dice_.percent(50) ? Style::Weak : backOff();
    if (loop.op != Op::RetryLoop) {
      loop.order = loadOrder();
      loop.value = dice_.oneOf({0, 1, 1, 2});
    }
    return loop;
  }

  Instruction plainAccess(std::uint8_t variable) {
    return {.op = dice_.oneOf({Op::PlainRead, Op::PlainWrite}),
            .object = variable,
            .value = dice_.between(1, 2),
            .style = dice_.percent(40) ? Style::AddsLast : Style::Ordinary};
  }

  Instruction readOrWrite(int variable, bool writes) {
    if (!dice_.percent(updatePercent_)) return access(variable, writes ? Op::Store : Op::Load);
    return access(variable, writes ? dice_.oneOf({Op::FetchAdd, Op::Exchange}) : Op::CompareExchange);
  }

  Instruction access(int variable) {
    return access(variable,
                  dice_.percent(updatePercent_)
                      ? dice_.oneOf({Op::FetchAdd, Op::Exchange, Op::CompareExchange, Op::CompareExchange})
                      : dice_.oneOf({Op::Load, Op::Store}));
  }

  Instruction access(int variable, Op op) {
    return {
        .op = op,
        .object = static_cast<std::uint8_t>(variable),
        .value = dice_.oneOf<std::uint8_t>({1, 1, 1, 2, 2, 0}),
        .expected = dice_.oneOf<std::uint8_t>({0, 0, 1, 1, 2}),
        .order = op == Op::Load    ? loadOrder()
                 : op == Op::Store ? storeOrder()
                                   : updateOrder(),
        .failureOrder = loadOrder(),
        .style = op != Op::Load && dice_.percent(has(kTwins) ? 40 : 15) ? Style::AddsLast : Style::Ordinary};
  }

  Instruction fence() {
    return {.op = Op::Fence,
            .order = order({Order::Acquire, Order::Release, Order::AcqRel, Order::SeqCst, Order::SeqCst})};
  }

  void guard(Instruction& instruction) {
    instruction.guard = dice_.oneOf({Guard::IfEqual, Guard::IfDifferent});
    instruction.guardValue = dice_.oneOf({0, 0, 1, 2});
  }

  Style backOff() { return dice_.oneOf({Style::Ordinary, Style::Ordinary, Style::Yields, Style::Sleeps}); }
  Order order(std::initializer_list<Order> weaker) {
    return dice_.percent(seqCstPercent_) ? Order::SeqCst : dice_.oneOf(weaker);
  }
  Order loadOrder() {
    return order({Order::Relaxed, Order::Relaxed, Order::Acquire, Order::Acquire, Order::Consume});
  }
  Order storeOrder() { return order({Order::Relaxed, Order::Release}); }
  Order updateOrder() { return order({Order::Relaxed, Order::Acquire, Order::Release, Order::AcqRel}); }

  Dice& dice_;
  unsigned features_;
  std::uint8_t variables_;
  int seqCstPercent_;
  int updatePercent_;
  int lockPercent_;
  std::uint32_t lines_ = 0;
};

}  // namespace

Program generate(Dice& dice, unsigned features) { return Generator(dice, features).anyProgram(); }
Program generateRing(Dice& dice) { return Generator(dice, 0).ring(); }
Program generateCounters(Dice& dice, unsigned features) { return Generator(dice, features).counters(); }
Program generateCrowd(Dice& dice) { return Generator(dice, 0).crowd(); }
Program generateRetriers(Dice& dice) { return Generator(dice, 0).retriers(); }
Program generateConfirmers(Dice& dice) { return Generator(dice, 0).confirmers(); }
Program generateExchangers(Dice& dice, unsigned features) { return Generator(dice, features).exchangers(); }
Program generateContenders(Dice& dice) { return Generator(dice, 0).contenders(); }
Program generateHandOver(Dice& dice) { return Generator(dice, 0).handOver(); }

}  // namespace oracle
