// Puts the accesses that `--races explore` has found to race into one order.
//
// All of them update one location. Memory then holds the right values in any order of replay, even where the
// compiler calls two hooks before it makes either access. An atomic operation on such bytes holds that
// location as a lock, which adds nothing to happens-before.
#pragma once

#include "runtime/machine/fiber.hpp"

namespace heddle {

bool isRacy(std::uintptr_t address, std::size_t size);
bool isWhollyRacy(std::uintptr_t address, std::size_t size);

void switchIfRacy(const MemoryAccess& access);

/// Empty unless it is an atomic operation on racy bytes.
std::optional<Performed> performOnRacyBytes(const Operation& operation, LoopPoint loopPoint);

}  // namespace heddle
