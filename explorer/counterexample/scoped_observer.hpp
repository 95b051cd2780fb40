// Replaces the machine's observer for a while.
#pragma once

#include "runtime/machine/machine.hpp"

namespace heddle {

class ScopedObserver {
 public:
  explicit ScopedObserver(Observer* observer) : replaced_(std::exchange(machine.observer, observer)) {}
  ScopedObserver(const ScopedObserver&) = delete;
  ScopedObserver& operator=(const ScopedObserver&) = delete;
  ~ScopedObserver() { machine.observer = replaced_; }

  [[nodiscard]] Observer* replaced() const { return replaced_; }

 private:
  Observer* replaced_;
};

}  // namespace heddle
