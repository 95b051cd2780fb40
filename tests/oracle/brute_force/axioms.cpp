// The memory models, written as their papers write them. Nothing here is incremental.
#include "tests/oracle/brute_force/execution.hpp"
#include "tests/oracle/brute_force/relation.hpp"

namespace oracle {
namespace {

/// The base sets and relations. An initial write is no event: a read of it is before every write in `rb`.
class Base {
 public:
  explicit Base(const Execution& execution) : events_(execution) {}

  template <typename Predicate>
  [[nodiscard]] EventSet set(Predicate predicate) const {
    EventSet members = 0;
    for (int a = 0; a < size; ++a) members |= predicate(events_[a]) ? only(a) : 0;
    return members;
  }
  [[nodiscard]] Relation on(EventSet members) const { return Relation::identity(size, members); }
  [[nodiscard]] Relation pairs(EventSet from, EventSet to) const { return Relation::product(size, from, to); }

 private:
  /// The pairs of events that have the same value of the field, other than none.
  [[nodiscard]] Relation sharing(std::int8_t Event::*field) const {
    std::array<EventSet, kMaxEvents> groups{};
    for (int a = 0; a < size; ++a) groups[events_[a].*field + 1] |= only(a);
    groups[kNone + 1] = 0;
    return Relation::byRow(size, [&](int a) { return groups[events_[a].*field + 1]; });
  }
  [[nodiscard]] int rankRead(const Event& read) const {
    return read.source == kNone ? 0 : events_[read.source].rank;
  }

  const Execution& events_;

 public:
  const int size = static_cast<int>(events_.size());
  const EventSet all = set([](const Event& e) { return e.kind < Kind::Choice; });
  const EventSet reads = set([](const Event& e) { return e.reads(); });
  const EventSet writes = set([](const Event& e) { return e.writes(); });
  const EventSet fences = set([](const Event& e) { return e.kind == Kind::Fence; });
  const EventSet seqCst = set([](const Event& e) { return e.order == Order::SeqCst; });

  const Relation sameThread = sharing(&Event::thread);
  const Relation sameLocation = sharing(&Event::location);
  const Relation sb =
      sameThread & pairs(all, all) & Relation::byRow(size, [](int a) { return -only(a) ^ only(a); });
  const Relation sources = Relation::byRow(size, [this](int a) {
                             return events_[a].source == kNone ? 0 : only(events_[a].source);
                           }).inverse();
  const Relation rf = sources & pairs(writes, reads);
  /// From a spawn to the thread's start, and from its end to the join.
  const Relation threadOrder = sources - rf;
  const Relation mo = (sameLocation & pairs(writes, writes)).where([this](int a, int b) {
    return events_[a].rank < events_[b].rank;
  });
  const Relation rb = (sameLocation & pairs(reads, writes)).where([this](int a, int b) {
    return a != b && rankRead(events_[a]) < events_[b].rank;
  });
};

bool updatesAreAtomic(const Base& g) { return (g.rb * g.mo).irreflexive(); }

bool isSequentiallyConsistent(const Base& g) { return (g.sb | g.threadOrder | g.rf | g.mo | g.rb).acyclic(); }

// Alglave, Maranget and Tautschnig's form of x86-TSO ("Herding cats", TOPLAS 2014). A seq_cst store and
// every read-modify-write are locked instructions, a seq_cst fence is MFENCE, and other fences vanish.
bool isTotalStoreOrder(const Base& g) {
  const EventSet loads =
      g.set([](const Event& e) { return (e.kind == Kind::Read && !e.locked) || e.onlyLoads; });
  const EventSet stores = g.set([](const Event& e) { return e.kind == Kind::Write; }) & ~g.seqCst;
  const EventSet instructions = g.all & ~(g.fences & ~g.seqCst);
  const Relation po = (g.sb | g.threadOrder).plus() & g.pairs(instructions, instructions);
  const Relation ppo = po - g.pairs(stores, loads);
  const Relation rfe = g.rf - g.sameThread;
  return ((po & g.sameLocation) | g.rf | g.mo | g.rb).acyclic() && (ppo | rfe | g.mo | g.rb).acyclic();
}

// A release sequence is C++20's: the head's thread does not continue it with later stores.
Relation happensBefore(const Base& g) {
  const EventSet atomic = g.set([](const Event& e) { return e.order != Order::Plain; });
  const EventSet both = g.seqCst | g.set([](const Event& e) { return e.order == Order::AcqRel; });
  const EventSet release = both | g.set([](const Event& e) { return e.order == Order::Release; });
  const EventSet acquire =
      both | g.set([](const Event& e) { return e.order == Order::Acquire || e.order == Order::Consume; });
  const Relation rs = g.on(g.writes & atomic) * (g.rf * g.on(g.reads & g.writes)).plus().maybe();
  const Relation sw = g.on(release) * (g.on(g.fences) * g.sb).maybe() * rs * g.rf * g.on(g.reads & atomic) *
                      (g.sb * g.on(g.fences)).maybe() * g.on(acquire);
  const EventSet readers = g.set([](const Event& e) { return e.shared; });
  return (g.sb | g.threadOrder | (sw - g.pairs(readers, readers))).plus();
}

// Heddle's own axiom, since RC11 has no locks: a wait or a notification never sees a
// state that was replaced before it in program order and reads-from.
bool primitivesAreFresh(const Base& g, bool andTestsOfWaits = false) {
  const EventSet fresh = g.set([=](const Event& e) { return e.fresh || (andTestsOfWaits && e.testsWait); });
  return fresh == 0 || (g.on(fresh) * g.rb * (g.sb | g.threadOrder | g.rf).plus()).irreflexive();
}

// [atomics.wait]: a wait does not sleep on a value that was replaced before an earlier notification.
bool waitsSeeNotifications(const Base& g, const Relation& hb, const Relation& eco) {
  const EventSet tests = g.set([](const Event& e) { return e.testsWait; });
  const EventSet notifications = g.set([](const Event& e) { return e.notifies; });
  return tests == 0 || (g.on(tests) * eco * hb * g.on(notifications) * g.mo * g.sb).irreflexive();
}

// Lahav, Vafeiadis, Kang, Hur and Dreyer, "Repairing sequential consistency in C/C++11", PLDI 2017.
// No execution has a cycle in sb | rf, since each event comes after its source.
bool isRc11(const Base& g) {
  const Relation hb = happensBefore(g);
  const Relation eco = (g.rf | g.mo | g.rb).plus();
  if (!(hb * eco.maybe()).irreflexive()) return false;
  if (!primitivesAreFresh(g) || !waitsSeeNotifications(g, hb, eco)) return false;
  if (g.seqCst == 0) return true;

  const Relation sc = g.on(g.seqCst);
  const Relation scFences = g.on(g.seqCst & g.fences);
  const Relation sbElsewhere = g.sb - g.sameLocation;
  const Relation scb = g.sb | sbElsewhere * hb * sbElsewhere | (hb & g.sameLocation) | g.mo | g.rb;
  const Relation pscBase = (sc | scFences * hb.maybe()) * scb * (sc | hb.maybe() * scFences);
  const Relation pscFences = (scFences * hb | scFences * hb * eco * hb) * scFences;
  return (pscBase | pscFences).acyclic();
}

}  // namespace

bool isConsistent(const Execution& execution, Memory memory) {
  const Base g(execution);
  if (!updatesAreAtomic(g)) return false;
  if (memory == Memory::Sc) return isSequentiallyConsistent(g);
  return memory == Memory::Tso ? isTotalStoreOrder(g) && primitivesAreFresh(g, true) : isRc11(g);
}

bool hasRace(const Execution& execution) {
  const Base g(execution);
  const Relation hb = happensBefore(g);
  for (int b = 0; b < g.size; ++b) {
    for (int a = 0; a < b; ++a) {
      const bool conflict = g.sameLocation.has(a, b) && (execution[a].writes() || execution[b].writes());
      const bool plain = execution[a].order == Order::Plain || execution[b].order == Order::Plain;
      if (conflict && plain && !hb.has(a, b) && !hb.has(b, a)) return true;
    }
  }
  return false;
}

}  // namespace oracle
