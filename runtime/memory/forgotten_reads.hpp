// The reads that a library makes and always takes back; see `forgetReads`. A state search has recorded one
// for good by then, and so has to know it when it is made.
#pragma once

#include <boost/container/flat_set.hpp>

#include "runtime/machine/machine.hpp"

namespace heddle {

/// Each is a word, and the code that read it.
inline boost::container::flat_set<std::pair<std::uintptr_t, std::uintptr_t>> forgottenReads;

inline void noteForgottenRead(std::uintptr_t word, std::uintptr_t pc) {
  const OutsideTest outside;
  forgottenReads.emplace(word, pc);
}

inline bool willBeForgotten(const MemoryAccess& access) {
  return !forgottenReads.empty() && !access.writes && forgottenReads.contains({access.address, access.pc});
}

}  // namespace heddle
