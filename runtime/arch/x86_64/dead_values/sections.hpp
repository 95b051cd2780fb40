// What a critical section can run, from a lock's return to the unlock.
#pragma once

#include <functional>
#include <map>

#include "runtime/arch/x86_64/dead_values/control_flow.hpp"

namespace heddle::dead_values {

class Sections {
 public:
  /// In order: the last that any path has counts.
  enum class End : std::uint8_t {
    Unlocks,
    Returns,  ///< With the lock held.
    Unseen,   ///< It may make an access that no hook shows exactly.
  };

  Sections(const KnownCalls& known, std::function<bool(Address)> hasHooks)
      : known_(known), hasHooks_(std::move(hasHooks)) {}

  /// Of the function at `entry`, from `start`: that, or where one of its calls returns.
  End endOf(Address entry, Address start);

 private:
  End follow(Address entry, Address start);
  End endOfCall(const Instruction& call, bool followsLock);

  const KnownCalls& known_;
  std::function<bool(Address)> hasHooks_;
  std::map<Address, End> ends_;  ///< By start.
};

}  // namespace heddle::dead_values
