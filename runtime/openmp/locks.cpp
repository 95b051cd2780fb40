// Critical sections and OpenMP's locks. Each is four bytes, which hold a mutex's state.
#include "runtime/hooks/threading/locks.hpp"

#include "runtime/openmp/entries.hpp"
#include "runtime/openmp/team.hpp"

namespace heddle::openmp {
namespace {

using kernel::Table;

Outcome takePlainLock(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  return read == 0 ? becomes(operation.operand) : kBlocks;
}

Outcome takeNestedLock(const Operation& operation, Value read, std::uint32_t variant) {
  return ownerOf(read) == operation.operand ? becomes(read + kOneLevel)
                                            : takePlainLock(operation, read, variant);
}

/// The depth to which the thread then holds it; 0 if it was busy.
template <Transition take, Patience::Kind kPatience>
int setLock(void* lock) {
  if (acquire<take>(lock, Action::Lock, Order::Acquire, {kPatience}, running->token) != 0) return 0;
  return isVirtual(addressOf(lock)) ? 1 : static_cast<int>(stateOf(lock) / kOneLevel) + 1;
}

void unsetLock(void* lock) {
  const auto give = [](const Operation& operation, Value read, std::uint32_t) {
    if (ownerOf(read) != operation.operand) return Outcome{};
    return becomes(read >= kOneLevel ? read - kOneLevel : 0);
  };
  if (!updateState(addressOf(lock), Action::Unlock, Order::Release, false, running->token, give).wrote()) {
    fail(ViolationKind::Misuse, kUnlocksUnheld, lock);
  }
}

template <Table kTable>
void addUnnamedLock(Entries& entries, const std::string& name) {
  entries.add(name + "_start",
              [] { setLock<takePlainLock, Patience::Forever>(pointerTo(wordIn(kTable, 0))); });
  entries.add(name + "_end", [] { unsetLock(pointerTo(wordIn(kTable, 0))); });
}

template <Transition take>
void addLockRoutines(Entries& entries, const std::string& kind) {
  const auto construct = [](std::uint32_t* lock) {
    noteConstruction(lock);
    *lock = 0;
  };
  entries.add("omp_init_" + kind, construct);
  entries.add("omp_init_" + kind + "_with_hint", construct);
  entries.add("omp_destroy_" + kind,
              [](void* lock) { noteDestruction(lock, "destroys {variable} while it is held"); });
  entries.add("omp_set_" + kind, setLock<take, Patience::Forever>);
  entries.add("omp_test_" + kind, setLock<take, Patience::Never>);
  entries.add("omp_unset_" + kind, unsetLock);
}

}  // namespace

void addLocks(Entries& entries) {
  addUnnamedLock<Table::Critical>(entries, "GOMP_critical");
  addUnnamedLock<Table::Atomic>(entries, "GOMP_atomic");
  entries.add("GOMP_critical_name_start", setLock<takePlainLock, Patience::Forever>);
  entries.add("GOMP_critical_name_end", unsetLock);
  addLockRoutines<takePlainLock>(entries, "lock");
  addLockRoutines<takeNestedLock>(entries, "nest_lock");
}

}  // namespace heddle::openmp
